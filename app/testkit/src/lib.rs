//! Unit tests for Potok functions, with no broker.
