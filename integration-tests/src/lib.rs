//! Potok's tests on real Apache Kafka.
