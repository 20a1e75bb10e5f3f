//! The shapes' pipelines in the test kit: decoding, the function, its state, encoding, and commits to a log in memory.

use potok::Timestamp;
use potok::testing::Pipeline;
use potok_shapes::SPECS;

use crate::{Bench, time};

const ALL_DISTINCT: usize = usize::MAX;

/// The case, its spec, the function that stands in for `count_each`, and the number of keys.
const CASES: [(&str, &str, &str, usize); 10] = [
    ("one node, no state", "bytes", "", 1_000),
    ("ten nodes, no state", "graph", "", 1_000),
    ("state, 1,000 keys", "count", "count_each", 1_000),
    ("state, new keys", "count", "count_each", ALL_DISTINCT),
    ("state, per key", "count", "count_by_key", 1_000),
    ("state, per batch", "count", "count_by_batch", 1_000),
    ("map entries", "count", "fill_map", 10),
    ("list items", "count", "fill_list", 10),
    ("timers, set and fired", "timers", "", ALL_DISTINCT),
    ("three repartitions", "chain", "count_each", 1_000),
];

pub(crate) fn run(bench: &Bench) -> potok::Result {
    for (name, spec, function, keys) in CASES {
        let yaml = std::fs::read_to_string(format!("{SPECS}/{spec}.yaml"))?;
        let yaml = yaml.replace("${FUNCTION:-count_each}", function);
        bench.case(&format!("engine: {name}"), |messages| {
            let mut pipeline = Pipeline::new(&yaml)?;
            for number in 0..messages {
                let (key, at) = (format!("key-{}", number % keys), Timestamp::from_millis(number as i64 + 1));
                pipeline.send_at("in", &key, at, number.to_string());
            }
            let took = time(|| pipeline.finish())?;
            assert_eq!(pipeline.take::<String>("out").len(), messages);
            Ok(took)
        })?;
    }
    Ok(())
}
