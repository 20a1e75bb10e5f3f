//! Keys that have a format, and headers that name schemas, through the whole runtime on a log in memory.

use std::process::ExitCode;
use std::sync::Arc;

use potok::components::log::{Cleanup, Consumer, Log};
use potok::components::{Record, Records, Registry};
use potok::prelude::*;
use potok::{App, Headers};
use potok_config::{Overrides, Spec};
use potok_core::format::partition_of;
use potok_core::plan::Plan;
use potok_memory::MemoryLog;
use potok_schemas::{Codec, MemoryRegistry};

/// Answers with what the table has under the message's key.
#[function]
struct KeyedLookUp {
    table: Lookup<String>,
    out: Output<String>,
}

impl Process for KeyedLookUp {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        let found = self.table.get(at).unwrap_or_else(|| "none".to_owned());
        self.out.emit(at, format!("{}={found}", crate::support::key(at)));
        Ok(())
    }
}

const PARTITIONS: u32 = 4;
/// The schemas with the ids 1 to 3.
const SCHEMAS: [&str; 3] =
    [r#""long""#, r#"{"type": "record", "name": "Key", "fields": [{"name": "id", "type": "long"}]}"#, r#""string""#];

/// A small number under schema 1 or 2, both of which write it in the same way.
fn avro_key(schema: u8, number: u8) -> Vec<u8> {
    vec![0, 0, 0, 0, schema, 2 * number]
}

fn headers(all: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    all.iter().for_each(|(name, value)| Headers::append(&mut bytes, name.as_bytes(), Some(value)));
    bytes
}

struct World {
    folder: tempfile::TempDir,
    spec: String,
    log: Arc<MemoryLog>,
    registry: Arc<dyn Registry>,
}

impl World {
    /// Each of `streams` is `NAME: SETTINGS`, and is the topic of that name. `long.avsc` holds schema 1.
    fn new(streams: &[&str], computations: &[&str]) -> Self {
        let (folder, log) = (tempfile::tempdir().unwrap(), Arc::new(MemoryLog::new("p.tasks".into())));
        let mut spec = "name: p\nstate_dir: state\ndead_letters: true\nstreams:\n".to_owned();
        for (name, settings) in streams.iter().map(|stream| stream.split_once(": ").unwrap()) {
            spec += &format!("  {name}: {{ topic: {name}, {settings} }}\n");
            let cleanup = if name == "table" { Cleanup::Compact } else { Cleanup::Default };
            log.create(name, Some(PARTITIONS), cleanup).unwrap();
        }
        spec += &format!("computations:\n  {}\n", computations.join("\n  "));
        std::fs::write(folder.path().join("p.yaml"), &spec).unwrap();
        std::fs::write(folder.path().join("long.avsc"), SCHEMAS[0]).unwrap();
        let registry = Arc::new(MemoryRegistry::default());
        SCHEMAS.iter().for_each(|schema| drop(registry.register("any", schema)));
        Self { folder, spec, log, registry }
    }

    fn plan(&self) -> Result<Plan, String> {
        let spec = Spec::parse(&self.spec, &self.folder.path().join("p.yaml"), &Overrides::default()).unwrap();
        Plan::new(spec, &|stream| Codec::of(stream, &self.registry), &Default::default())
            .map_err(|error| error.to_string())
    }

    fn put(&self, topic: &str, partition: u32, record: Record<'_>) {
        let mut records = Records::default();
        records.push(partition, record);
        self.log.write(topic, &records).unwrap();
    }

    /// Writes to the partition that Java's producer would pick.
    fn send(&self, topic: &str, key: &[u8], value: Option<&[u8]>) {
        self.put(
            topic,
            partition_of(key, PARTITIONS),
            Record { key: Some(key), value, timestamp: 1, ..Record::default() },
        );
    }

    #[track_caller]
    fn run(&self, command: &[&str], arguments: &[&str]) {
        let (app, spec) =
            (App::new().log(self.log.clone()).registry(self.registry.clone()), self.folder.path().join("p.yaml"));
        assert_eq!(app.run([&["potok"], command, &[spec.to_str().unwrap()], arguments].concat()), ExitCode::SUCCESS);
    }

    #[track_caller]
    fn read<T: Ord>(&self, topic: &str, show: impl Fn(u32, Record<'_>) -> T) -> Vec<T> {
        self.run(&["run"], &["--until-end"]);
        let mut all = Vec::new();
        for partition in 0..self.log.describe(topic).unwrap().unwrap().partitions {
            let (mut reader, mut records) =
                (self.log.clone().open(topic, partition, None).unwrap(), Records::default());
            while reader.fetch(&mut records, 1_000).unwrap() == potok::components::log::Fetched::More {}
            all.extend(records.iter().map(|(_, record)| show(partition, record)));
        }
        all.sort();
        all
    }

    #[track_caller]
    fn out(&self) -> Vec<String> {
        self.read("out", |_, record| String::from_utf8_lossy(record.value.unwrap_or(b"gone")).into_owned())
    }
}

const IN: &str = "in: format: text, key_format: avro";
const OUT: &str = "out: format: text";
const COUNT: &str = "count: { function: count, input: in }";
const PASS: &str = "it: { function: pass, input: in }";

#[test]
fn a_key_under_two_schema_ids_has_one_state_however_it_reaches_it() {
    let source = "first: { function: split, mode: source, input: in, outputs: { out: a } }";
    let swift = "second: { function: split, mode: swift, input: a, outputs: { out: b } }";
    for computations in [&[COUNT][..], &[source, swift, "count: { function: count, input: b }"]] {
        let world = World::new(&[IN, OUT], computations);
        let mut expected = Vec::new();
        for (number, schema) in (10..30).flat_map(|number| [(number, 1), (number, 2)]) {
            world.send("in", &avro_key(schema, number), Some(b"x"));
            expected.push(format!("{number}={schema}"));
        }
        assert_eq!(world.out(), expected);
    }
}

#[test]
fn only_what_needs_its_keys_together_is_repartitioned() {
    let repartitioned = |input: &str, computations: &[&str]| {
        let plan = World::new(&[input, OUT], computations).plan().unwrap();
        plan.topics.iter().filter_map(|topic| topic.name.strip_prefix("p.repartition.")).collect::<Vec<_>>().join(" ")
    };
    let (plain, asked) = ("in: format: text, key_format: text", "in: format: text, repartition: true");
    let source =
        ["first: { function: pass, mode: source, input: in, outputs: { out: a } }", "it: { function: pass, input: a }"];
    assert_eq!([repartitioned(IN, &[PASS]), repartitioned(IN, &source), repartitioned(plain, &[COUNT])], [""; 3]);
    assert_eq!(repartitioned(IN, &[COUNT]), "count.in");
    assert_eq!([repartitioned(asked, &[PASS]), repartitioned(asked, &source)], ["it.in", "it.a"]);
}

#[test]
fn an_output_key_is_framed_and_placed_by_its_bytes_and_a_tombstone_keeps_it() {
    let world = World::new(
        &[
            "in: format: text, key_format: avro, repartition: true",
            "out: format: text, key_format: avro, key_schema: long.avsc",
        ],
        &[PASS],
    );
    (0..20).for_each(|number| world.send("in", &avro_key(2, number), (number % 2 == 0).then_some(b"x")));
    let out = world.read("out", |partition, record| (record.key.unwrap().to_vec(), partition, record.value.is_some()));
    let expected =
        (0..20).map(|number| (avro_key(1, number), partition_of(&avro_key(1, number), PARTITIONS), number % 2 == 0));
    assert_eq!(out, expected.collect::<Vec<_>>());
}

#[test]
fn a_dead_letter_has_the_keys_own_bytes() {
    let world = World::new(&[IN, OUT], &[PASS]);
    let (good, bad_value) = (avro_key(1, 1), avro_key(2, 2));
    for (key, value) in [(&b"garbage"[..], &b"x"[..]), (&bad_value, b"\xff"), (b"", b"x"), (&good, b"x")] {
        world.put("in", 0, Record { key: Some(key), value: Some(value), ..Record::default() });
    }
    let key = |_, record: Record<'_>| record.key.unwrap().to_vec();
    assert_eq!(world.read("p.dead-letters", key), [&b""[..], &bad_value, b"garbage"]);
    assert_eq!(world.read("out", key), [b"1"]);
}

#[test]
fn a_record_whose_schema_will_never_be_known_can_be_set_aside() {
    let world = World::new(&[IN, OUT], &[PASS]);
    assert_eq!(world.out(), [""; 0]);
    for key in [avro_key(99, 1), avro_key(1, 1)] {
        world.put("in", 0, Record { key: Some(&key), value: Some(b"x"), ..Record::default() });
    }
    world.run(&["dead-letters", "set-aside"], &["in:0:0"]);
    assert_eq!(world.read("p.dead-letters", |_, record| record.key.unwrap().to_vec()), [avro_key(99, 1)]);
    assert_eq!(world.out(), ["x"]);
}

#[test]
fn headers_that_name_schemas_are_read_and_pass_on_only_with_their_bytes() {
    let named =
        headers(&[("__key_schema_id", &[0, 0, 0, 0, 2]), ("trace", b"t"), ("__value_schema_id", &[0, 0, 0, 0, 3])]);
    let record =
        Record { key: Some(&[14]), value: Some(b"\x04hi"), headers: Headers::from_bytes(&named), timestamp: 1 };
    let show = |_, record: Record<'_>| {
        [record.key, record.value, Some(record.headers.as_bytes())].map(|it| it.unwrap().to_vec())
    };
    for repartition in [false, true] {
        let world =
            World::new(&[&format!("in: format: avro, key_format: avro, repartition: {repartition}"), OUT], &[PASS]);
        world.put("in", 0, record);
        assert_eq!(world.read("out", show), [[b"7".to_vec(), b"hi".to_vec(), headers(&[("trace", b"t")])]]);
    }
    let world = World::new(&["in: format: bytes", "out: format: bytes"], &[PASS]);
    world.put("in", 0, record);
    assert_eq!(world.read("out", show), [show(0, record)]);
}

const LOOK_UP: &str =
    "it: { function: keyed_look_up, input: in, lookups: { table: { stream: table, replicated: true } } }";

#[test]
fn a_lookup_takes_the_newest_record_of_a_key_in_any_partition() {
    let world = World::new(&["in: format: text", "table: format: text, key_format: avro", OUT], &[LOOK_UP]);
    for (partition, schema, number, value, timestamp) in [
        (0, 1, 1, Some("old"), 1),
        (3, 2, 1, Some("new"), 2),
        (0, 2, 2, Some("new"), 2),
        (3, 1, 2, Some("old"), 1),
        (0, 2, 3, None, 2),
        (3, 1, 3, Some("old"), 1),
        // Within a partition, the order of the records counts.
        (1, 1, 40, Some("old"), 2),
        (1, 1, 40, Some("new"), 1),
    ] {
        let (key, value) = (avro_key(schema, number), value.map(str::as_bytes));
        world.put("table", partition, Record { key: Some(&key), value, timestamp, ..Record::default() });
    }
    world.send("table", b"garbage", Some(b"x"));
    ["1", "2", "3", "4", "40"].iter().for_each(|key| world.send("in", key.as_bytes(), Some(b"?")));
    assert_eq!(world.out(), ["1=new", "2=new", "3=none", "40=new", "4=none"]);
}

#[test]
fn a_lookup_reads_schema_ids_in_headers() {
    let named = headers(&[("__key_schema_id", &[0, 0, 0, 0, 1]), ("__value_schema_id", &[0, 0, 0, 0, 3])]);
    for (table, key) in [("table: format: avro", &b"7"[..]), ("table: format: avro, key_format: avro", &[14])] {
        let world = World::new(&["in: format: text", table, OUT], &[LOOK_UP]);
        world.put(
            "table",
            0,
            Record { key: Some(key), value: Some(b"\x04hi"), headers: Headers::from_bytes(&named), timestamp: 1 },
        );
        world.send("in", b"7", Some(b"?"));
        assert_eq!(world.out(), ["7=hi"]);
    }
}

#[test]
fn what_would_miss_keys_or_cannot_write_them_is_refused_by_name() {
    let (plain, table) = ("in: format: text", "table: format: text");
    let near = &*LOOK_UP.replace("true", "false");
    let in_source = &*near.replace("input:", "mode: source, input:");
    let external = "count: { function: count, input: in, state: { total: { stream: table } } }";
    for (streams, computation, words) in [
        (&[plain, "table: format: text, key_format: avro", OUT][..], near, "with `key_format`, a key of `table`"),
        (&[plain, "table: format: text, repartition: true", OUT], near, "with `repartition`, a key of `table`"),
        (&[IN, table, OUT], in_source, "with `key_format`, a key of `in`"),
        (&[plain, "table: format: json, key_format: json", OUT], external, "`table` holds external state"),
        (&[plain, "out: format: text, key_format: avro"], PASS, "`key_schema`"),
        (&[plain, "out: format: text, key_format: json"], PASS, "stream `out` is written"),
    ] {
        let error = World::new(streams, &[computation]).plan().err().expect(words);
        assert!(error.contains(words), "{error}");
    }
    assert!(World::new(&[IN, table, OUT], &[near]).plan().is_ok());
}
