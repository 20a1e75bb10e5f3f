//! Potok's programs on real Apache Kafka, seen from outside. Start these tests with `integration-tests/run`.

mod commits;
mod connections;
mod examples;
mod fixtures;
mod helpers;
mod input;
mod memory;
mod ownership;
mod recreation;
mod restore;
mod shutdown;
