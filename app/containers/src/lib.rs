//! Tests Potok programs from outside, on Apache Kafka in containers.
//!
//! A test makes a [`Pipeline`] on a [`Kafka`], writes its input, starts an [`Instance`] of its program, injects faults
//! into the [`Process`] or a [`Broker`], and compares what is committed with the [`Output`] that it expects.
//!
//! The helpers panic when anything fails. Each wait has a deadline: 60 s, or `POTOK_TEST_PATIENCE` seconds. Every port
//! is on loopback.

mod acl;
mod admin;
mod broker;
mod certificates;
mod container;
mod instance;
mod kafka;
mod login;
mod options;
mod output;
mod pipeline;
mod port;
mod process;
mod proxy;
mod reader;
mod record;
mod registry;
mod stream;
mod wait;
mod wire;
mod writer;

pub use acl::{Acl, Operation, Resource};
pub use broker::Broker;
pub use certificates::Certificates;
pub use instance::Instance;
pub use kafka::Kafka;
pub use login::Login;
pub use options::KafkaOptions;
pub use output::Output;
pub use pipeline::{PARTITIONS, Pipeline, unique_name};
pub use port::ClosedPort;
pub use process::{Event, Process};
pub use proxy::{HeldCommit, Proxy};
pub use record::Record;
pub use registry::Registry;
pub use stream::Stream;
pub use wait::{assert_holds, wait_for, wait_until};
pub use writer::{Transaction, Writer};
