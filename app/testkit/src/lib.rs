//! Unit tests for functions and pipelines. They drive the production engine, with no broker and no sleeping.
//!
//! [`Harness`] runs one function and is typed by it. [`Pipeline`] runs a whole spec, and addresses streams by name.

mod cluster;
mod harness;
mod pipeline;

pub use harness::Harness;
pub use pipeline::{Builder, Pipeline, Received};
pub use potok_core::{Measurement, Record};

use potok_core::Timestamp;

/// The time this many seconds after the start of 1970.
pub const fn secs(seconds: i64) -> Timestamp {
    Timestamp::from_secs(seconds)
}
