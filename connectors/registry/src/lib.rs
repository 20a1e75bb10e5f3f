//! Potok's client for a Confluent-compatible schema registry.

mod client;
mod references;

pub use client::HttpRegistry;
