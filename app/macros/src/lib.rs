//! The attribute that registers a Potok function.
