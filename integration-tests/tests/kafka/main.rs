//! Potok's programs on real Apache Kafka, seen from outside. Start these tests with `integration-tests/run`.

mod alarms;
mod click_join;
mod commits;
mod connections;
mod examples;
mod fixtures;
mod guarantees;
mod helpers;
mod input;
mod lifecycle;
mod lookups;
mod many_timers;
mod memory;
mod orders;
mod ownership;
mod parameters;
mod partitions;
mod recreation;
mod restore;
mod scenario;
mod shutdown;
mod state;
mod timers;
mod watermarks;
