//! Batch and rate limits.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// A computation's limits, which can change while it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The most inputs in a batch, 1 to 100,000. Default: 1,000.
    #[serde(deserialize_with = "batch_size")]
    #[schemars(range(min = 1, max = 100_000))]
    pub batch_size: usize,
    /// The most inputs that each task reads in a second, at least 1. Default: no limit.
    #[serde(deserialize_with = "rate")]
    #[schemars(range(min = 1))]
    pub rate: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { batch_size: 1_000, rate: None }
    }
}

fn batch_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    match i64::deserialize(deserializer)? {
        size @ 1..=100_000 => Ok(size as usize),
        _ => Err(D::Error::custom("must be from 1 to 100,000")),
    }
}

fn rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    match Option::<u64>::deserialize(deserializer)? {
        Some(0) => Err(D::Error::custom("must be at least 1, or null for no limit")),
        rate => Ok(rate),
    }
}
