//! Potok's log on Apache Kafka.
