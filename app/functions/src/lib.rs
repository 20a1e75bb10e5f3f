//! Potok's standard functions, for pipelines with no Rust.
