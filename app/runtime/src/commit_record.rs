//! The commit record: what a task's last commit tells the other copies. It is the metadata of the task's offset.

use std::collections::BTreeMap;

use potok_core::Failure;
use potok_core::format::newer_version;
use potok_core::format::progress::InputProgress;
use potok_core::log::Log;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

const VERSION: u32 = 1;

/// Bits of [`InputMark::flags`].
pub(crate) const IDLE: u8 = 1;
pub(crate) const FLUSHED: u8 = 2;
pub(crate) const BACKLOG: u8 = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CommitRecord {
    version: u32,
    /// The number of the commit. Whoever has confirmed this commit has the task's present state.
    pub(crate) commit: u64,
    /// The changelog's topic id.
    pub(crate) changelog: String,
    /// The version of the parameters and the lifecycle that the task obeys.
    pub(crate) control: u64,
    /// By a hash of the input's id, so that a record's size does not depend on names.
    inputs: BTreeMap<String, Fields>,
}

type Fields = (Option<i64>, Option<u32>, Option<i64>, Option<i64>, u8);

/// Where a task stands in one input.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct InputMark {
    pub(crate) offset: Option<i64>,
    /// The topic's partitions, if state depends on them.
    pub(crate) partitions: Option<u32>,
    pub(crate) watermark: Option<i64>,
    pub(crate) system_time: Option<i64>,
    pub(crate) flags: u8,
}

impl InputMark {
    pub(crate) fn of(progress: &InputProgress, flags: u8) -> Self {
        let InputProgress { next, partitions, watermark, system_time, .. } = *progress;
        Self { offset: next.map(|next| next.offset), partitions, watermark, system_time, flags }
    }
}

fn key(input: &str) -> String {
    format!("{:010x}", xxh3_64(input.as_bytes()) >> 24)
}

impl CommitRecord {
    pub(crate) fn new(commit: u64, changelog: String, control: u64) -> Self {
        Self { version: VERSION, commit, changelog, control, inputs: BTreeMap::new() }
    }

    pub(crate) fn set(&mut self, input: &str, mark: InputMark) {
        self.inputs.insert(key(input), (mark.offset, mark.partitions, mark.watermark, mark.system_time, mark.flags));
    }

    pub(crate) fn get(&self, input: &str) -> InputMark {
        let (offset, partitions, watermark, system_time, flags) =
            self.inputs.get(&key(input)).copied().unwrap_or_default();
        InputMark { offset, partitions, watermark, system_time, flags }
    }

    pub(crate) fn encode(&self) -> String {
        serde_json::to_string(self).expect("a commit record is plain data")
    }

    /// An offset with no metadata, as Kafka's tools leave it, has no record.
    pub(crate) fn decode(metadata: Option<String>) -> Result<Option<Self>, Failure> {
        metadata
            .filter(|text| !text.is_empty())
            .map(|text| versioned("the group's commit record", text.as_bytes(), VERSION))
            .transpose()
    }

    /// Each task's last record, without waiting for open transactions.
    pub(crate) fn read_all(log: &dyn Log, tasks: u32) -> Result<Vec<Option<Self>>, Failure> {
        log.commit_records(tasks)?.into_iter().map(Self::decode).collect()
    }
}

/// Reads a JSON object whose field `version` has to be this one.
pub(crate) fn versioned<T: serde::de::DeserializeOwned>(what: &str, json: &[u8], version: u32) -> Result<T, Failure> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let foreign = |error| Failure::Stop(format!("{what} was not written by Potok: {error}"));
    match serde_json::from_slice::<Header>(json).map_err(foreign)?.version {
        found if found == version => serde_json::from_slice(json).map_err(foreign),
        found => Err(Failure::Stop(newer_version(what, found))),
    }
}

#[cfg(test)]
mod tests {
    use potok_core::plan::MOST_INPUTS;

    use super::*;

    #[test]
    fn the_most_inputs_fit_in_kafkas_limit() {
        let mut record = CommitRecord::new(u64::MAX, "x".repeat(36), u64::MAX);
        let time = Some(-62_167_219_200_000);
        let mark = InputMark {
            offset: Some(i64::MAX),
            partitions: Some(10_000),
            watermark: time,
            system_time: time,
            flags: 3,
        };
        (0..MOST_INPUTS).for_each(|input| record.set(&input.to_string(), mark));
        assert!(record.encode().len() <= 4_096, "{}", record.encode().len());
    }

    #[test]
    fn version_1_opens() {
        let text =
            r#"{"version":1,"commit":7,"changelog":"id","control":2,"inputs":{"0feddf17fd":[40,4,1000,null,1]}}"#;
        let record = CommitRecord::decode(Some(text.to_owned())).unwrap().unwrap();
        let mark =
            InputMark { offset: Some(40), partitions: Some(4), watermark: Some(1_000), system_time: None, flags: IDLE };
        assert_eq!((record.commit, record.get("book/payments")), (7, mark));
        assert_eq!(record.encode(), text);
    }

    #[test]
    fn a_later_version_is_refused() {
        let error = CommitRecord::decode(Some(r#"{"version":2}"#.to_owned())).unwrap_err();
        assert!(error.to_string().contains("has version 2"), "{error}");
    }
}
