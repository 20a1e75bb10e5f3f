//! Potok's client for a Confluent-compatible schema registry.
