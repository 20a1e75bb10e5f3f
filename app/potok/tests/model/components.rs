//! An `App` whose log, stores, registry and service are all replaced.

use std::process::ExitCode;
use std::sync::Arc;

use potok::App;
use potok::components::log::{Cleanup, Consumer, Log};
use potok::components::store::{Store, Stores};
use potok::components::{Failure, Record, Records, Registry};
use potok::prelude::*;
use potok_memory::{MemoryLog, MemoryStore};
use potok_schemas::MemoryRegistry;

#[function]
struct ScaledTotal {
    factor: Service<i64>,
    total: State<i64>,
    totals: Output<i64>,
}

impl Process for ScaledTotal {
    type Input = i64;

    fn process(&mut self, number: i64, at: At) -> Result {
        *self.total.entry(at) += number * *self.factor;
        self.totals.emit(at, *self.total.entry(at));
        Ok(())
    }
}

struct OneStore(Arc<MemoryStore>);

impl Stores for OneStore {
    fn open(&self, _: &str, _: usize) -> Result<Arc<dyn Store>, Failure> {
        Ok(self.0.clone())
    }
}

const SPEC: &str = "
name: parts
state_dir: state
streams:
  numbers: { topic: numbers, format: text }
  totals: { topic: totals, format: avro, schema: total.avsc }
computations:
  sum: { function: scaled_total, input: numbers }
";

#[test]
fn every_default_part_can_be_replaced() -> Result {
    let directory = tempfile::tempdir()?;
    let spec = directory.path().join("spec.yaml");
    std::fs::write(&spec, SPEC)?;
    std::fs::write(directory.path().join("total.avsc"), r#""long""#)?;
    let log = Arc::new(MemoryLog::new("parts.tasks".into()));
    let (store, registry) = (Arc::<MemoryStore>::default(), Arc::<MemoryRegistry>::default());
    let mut numbers = Records::default();
    for number in [b"1", b"2"] {
        numbers.push(0, Record { key: Some(b"k"), value: Some(number), ..Record::default() });
    }
    log.create("numbers", Some(1), Cleanup::Default)?;
    log.write("numbers", &numbers)?;

    let app = App::new().log(log.clone()).stores(Arc::new(OneStore(store.clone()))).registry(registry.clone());
    let status = app.service("factor", Arc::new(10_i64)).run(["potok", "run", &spec.to_string_lossy(), "--until-end"]);

    assert_eq!(status, ExitCode::SUCCESS);
    let mut totals = Records::default();
    log.open("totals", 0, None)?.fetch(&mut totals, 10)?;
    let totals: Vec<_> = totals.iter().filter_map(|(_, record)| record.value).collect();
    // Confluent's framing with the first schema id, and then 10 and 30 as zigzag numbers.
    assert_eq!(totals, [[0, 0, 0, 0, 1, 20], [0, 0, 0, 0, 1, 60]]);
    assert!(registry.schema(1).is_ok_and(|schema| schema.contains("long")));
    assert_eq!(store.tables()?.get("v:sum.total"), Some(&1));
    Ok(())
}
