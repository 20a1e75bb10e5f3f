//! The functions of the benchmark's shapes, on the public API. Their pipelines are in `specs/`.
//!
//! Each pipeline but the ledger and the sum gives either its input or its key's count, so that two models can check them all.

mod counts;
mod echoes;
mod ledger;
mod windowed_sum;

/// The folder of the specs.
pub const SPECS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/specs");
