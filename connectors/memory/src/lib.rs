//! Potok's log and store in memory, for local runs and tests. They serve one process.
//!
//! The log keeps Kafka's rules for transactions, groups and compaction: one contract suite runs against both.

mod cluster;
mod group;
mod log;
mod member;
mod network;
mod partition;
mod reader;
mod store;
mod transactions;
mod writer;

pub use log::{MemoryLog, Timeouts};
pub use member::NAME_TAKEN;
pub use network::{Network, Request};
pub use partition::Supply;
pub use store::{MemoryDisk, MemoryStore};
