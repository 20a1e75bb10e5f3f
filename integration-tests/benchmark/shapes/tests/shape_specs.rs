//! The benchmark is seldom run, so this keeps its specs in step with Potok.

use potok::testing::Pipeline;

#[test]
fn every_spec_starts() -> potok::Result {
    let files = std::fs::read_dir(potok_shapes::SPECS)?.map(|entry| entry.unwrap().path());
    let specs: Vec<_> = files.filter(|path| path.extension().is_some_and(|ending| ending == "yaml")).collect();
    assert!(!specs.is_empty());
    specs.iter().try_for_each(|spec| Pipeline::from_file(spec)?.start()?.run())
}
