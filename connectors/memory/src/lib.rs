//! Potok's log and store in memory, for local runs and tests. They serve one process.

mod editor;
mod log;
mod store;

pub use log::{MemoryLog, Supply};
pub use store::MemoryStore;
