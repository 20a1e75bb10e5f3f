//! Potok's workers, commit protocol and restore.
