use crate::{COMPUTATIONS, assert_refused, parse, with_node, with_sections};

#[test]
fn broken_yaml_is_refused() {
    assert_refused("name: p\nstreams:\n\ta: b\n", 3, "invalid YAML", "spaces");
    assert_refused("name: p\ntime: { idle_after: ${X} }\n", 2, "invalid YAML", "quote a value that holds a variable");
    assert_refused("name: p\nname: q\n", 2, "duplicate key `name`", "line 1");
    assert_refused("name: p\n---\nname: q\n", 3, "second YAML document", "");
    assert_refused("name: !env p\n", 1, "tags", "quote");
    assert_refused("name: &a [*a]\n", 1, "alias", "");
    assert_refused("", 1, "must be a mapping", "`name`");
}

#[test]
fn a_pipeline_needs_a_name_and_a_computation() {
    assert_refused(COMPUTATIONS, 1, "no `name`", "POTOK_NAME");
    assert_refused("name: p\ncomputations:\n", 2, "no computations", "add one");
}

#[test]
fn wrong_pipeline_settings_are_refused() {
    for (section, message, mend) in [
        ("memroy: 1GiB", "unknown key `memroy`", "did you mean `memory`?"),
        ("memory: 63MiB", "`memory`", "at least `64MiB`"),
        ("memory: lots", "`memory`", "256MiB"),
        ("workers: 257", "out of range", "1 to 256"),
        ("workers: [1]", "is a list", "one value"),
        ("partitions: 0", "out of range", "1 to 10000"),
        ("partitions: 10001", "out of range", "1 to 10000"),
        ("guarantee: exactly-once", "cannot be `exactly-once`", "`exactly_once`?"),
        ("instance: a/b", "instance name", "1 to 128"),
        ("time: { idle_after: 10 }", "not a duration", "ambiguous"),
        ("time: { follow_clock: yes }", "must be a boolean", "`true`"),
        ("registry: { url: 'ftp://r' }", "http or https", "http://"),
        ("services: { db: { port: 1 } }", "no `type`", "type:"),
        ("services: { d.b: { type: x } }", "service name", "1 to 64"),
        ("kafka: { properties: { group.id: g } }", "`group.id` is set by Potok", "`name`"),
        ("kafka: { producer: { topic.request.required.acks: 1 } }", "set by Potok", "guarantee"),
        ("kafka: { consumer: { metadata.broker.list: b } }", "set by Potok", "kafka.bootstrap"),
    ] {
        assert_refused(&with_sections(section), 2, message, mend);
    }
}

#[test]
fn wrong_streams_are_refused() {
    let long = format!("{}: {{}}", "a".repeat(65));
    for (stream, message, mend) in [
        (long.as_str(), "stream name", "1 to 64"),
        ("a: { topic: a b, format: json }", "`a b` is not a valid topic name", "1 to 249"),
        ("a: { topic: .., format: json }", "topic name", "dots"),
        ("a: { topic: a }", "no `format`", "format: json"),
        ("a: { format: json }", "`format` needs a `topic`", "topic:"),
        ("a: { on_lost_input: stop }", "`on_lost_input` needs a `topic`", "topic:"),
        ("a: { topic: a, format: json, schema: s }", "only for Avro", "format: avro"),
        ("a: { topic: a, format: avro, schema: absent.avsc }", "cannot read the schema `absent.avsc`", "path"),
        ("a: { topic: a, format: text, key: id }", "a text value has none", "`.`"),
        ("a: { topic: a, format: bytes, event_time: at }", "a bytes value has none", "`.`"),
        ("a: { key: a..b }", "not a field", "`a.b`"),
    ] {
        assert_refused(&with_sections(&format!("streams:\n  {stream}")), 3, message, mend);
    }
    let twice = "streams:\n  a: { topic: t, format: json }\n  b: { topic: t, format: json }";
    assert_refused(&with_sections(twice), 4, "`a` and `b` have the same topic", "use `a`");
}

#[test]
fn a_computation_is_a_function_or_a_graph() {
    let spec = |body: &str| format!("name: p\ncomputations:\n  c:\n    {body}\n");
    assert_refused(&spec("input: a"), 3, "neither `function` nor `nodes`", "function:");
    assert_refused(&spec("nodes: {}"), 4, "`nodes` is empty", "add a node");
    assert_refused(&spec("nodes: { n: { input: a } }"), 4, "`n` has no `function`", "function:");
    assert_refused(&spec("nodes: { n.1: { function: f } }"), 4, "node name", "letters");
    assert_refused(&spec("nodes: { n: { function: f } }\n    params: {}"), 5, "`params` cannot stand beside", "move");
}

#[test]
fn wrong_bindings_are_refused() {
    assert_refused(&with_node("input: a\ninputs: { x: b }"), 6, "beside `input`", "keep");
    for (keys, message, mend) in [
        ("reads: [a]", "`reads` needs `nodes`", "`input`"),
        ("mode: fast", "cannot be `fast`", "use one of `transform`"),
        ("params: 5", "must be a mapping", "key: value"),
        ("limits: { batch_size: 0 }", "`batch_size`: must be from 1 to 100,000", ""),
        ("limits: { rate: 0 }", "at least 1", ""),
        ("limits: { batchsize: 1 }", "unknown field `batchsize`", "`batch_size`?"),
        ("visit_every: 0s", "more than zero", "30s"),
        ("state: { s: { clock: event_time } }", "needs a `ttl`", "ttl:"),
        ("state: { s: { ttl: 1s, clock: system_time } }", "`system_time`", "`wall_clock`"),
        ("timers: { t: { watch: [a, a] } }", "lists `a` twice", "remove"),
        ("lookups: { l: { replicated: true } }", "exactly one", "stream:"),
        ("lookups: { l: { state: x } }", "path of a state", "COMPUTATION.FIELD"),
    ] {
        assert_refused(&with_node(keys), 5, message, mend);
    }
}

#[test]
fn size_and_nesting_are_bounded() {
    assert_refused(&"#".repeat((1 << 20) + 1), 0, "larger than 1 MiB", "");
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(parse(&with_node(&format!("params: {{ a: {} }}", nested(60)))).is_ok());
    for depth in [61, 100_000] {
        assert_refused(&with_node(&format!("params: {{ a: {} }}", nested(depth))), 5, "64 levels", "");
    }
    let chain: Vec<_> = (1..100).map(|n| format!("&a{n} [*a{}]", n - 1)).collect();
    assert_refused(&format!("[&a0 x, {}]", chain.join(", ")), 1, "64 levels", "");
}

#[test]
fn an_alias_bomb_is_refused() {
    let levels: Vec<_> = (1..30).map(|n| format!("&a{n} [{}]", format!("*a{}, ", n - 1).repeat(9))).collect();
    assert_refused(&format!("[&a0 x, {}]", levels.join(", ")), 1, "expand", "fewer");
}
