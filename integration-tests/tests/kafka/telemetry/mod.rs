//! Metrics, traces and logs, as a collector and Prometheus get them.

mod collector;
mod figures;
mod prometheus;
mod settings;
mod traces;
