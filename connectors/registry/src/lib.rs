//! Potok's client for a Confluent-compatible schema registry.

mod client;
mod connection;
mod failure;

pub use client::HttpRegistry;
