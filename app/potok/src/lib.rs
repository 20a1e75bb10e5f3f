//! A stateful stream processor for Kafka.
