//! The functions that keep nothing.

mod filter;
mod flat_map;
mod key_by;
mod map;
mod merge;
mod route;
