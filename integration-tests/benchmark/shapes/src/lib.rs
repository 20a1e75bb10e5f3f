//! The functions of the benchmark's shapes, on the public API. Their pipelines are in `specs/`.
//!
//! Each pipeline but the ledger gives either its input or its key's count, so that two models can check them all.

mod counts;
mod echoes;
mod ledger;

/// The folder of the specs.
pub const SPECS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/specs");

#[cfg(test)]
mod tests {
    use potok::testing::Pipeline;

    #[test]
    fn every_spec_starts() -> potok::Result {
        let files = std::fs::read_dir(super::SPECS)?.map(|entry| entry.unwrap().path());
        let specs: Vec<_> = files.filter(|path| path.extension().is_some_and(|ending| ending == "yaml")).collect();
        assert!(!specs.is_empty());
        specs.iter().try_for_each(|spec| Pipeline::from_file(spec)?.start()?.run())
    }
}
