//! Helpers for testing Potok's programs from outside, on real Apache Kafka.
//!
//! A test makes a [`Pipeline`] on the shared [`Kafka`], writes its input, starts an [`Instance`] and compares what is
//! committed with the [`Output`] that it expects. The servers run in containers, so start the tests with
//! `integration-tests/run`.
//!
//! The helpers panic when anything fails. Each wait has a deadline: 60 s, or `POTOK_TEST_PATIENCE` seconds.

mod admin;
mod container;
mod instance;
mod kafka;
mod output;
mod pipeline;
mod port;
mod process;
mod proxy;
mod reader;
mod record;
mod registry;
mod wait;
mod writer;

pub use instance::{Instance, optimised_program, program};
pub use kafka::Kafka;
pub use output::Output;
pub use pipeline::{PARTITIONS, Pipeline, repository, unique_name};
pub use port::ClosedPort;
pub use process::{Event, Process};
pub use proxy::{HeldCommit, Proxy};
pub use record::Record;
pub use registry::Registry;
pub use wait::{assert_holds, wait_for, wait_until};
pub use writer::Transaction;
