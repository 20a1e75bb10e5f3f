//! Potok's log and store in memory, for local runs and tests.
