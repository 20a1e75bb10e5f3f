//! Potok's HTTP API and console.
