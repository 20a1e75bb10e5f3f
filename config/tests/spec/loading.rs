use std::fs;
use std::path::Path;

use potok_config::*;

use crate::{COMPUTATIONS, node, parse, with_node, with_sections};

const FULL: &str = include_str!("full.yaml");

#[test]
fn absent_keys_take_their_defaults() {
    let spec = parse(&with_sections("")).unwrap();
    assert_eq!(spec.kafka.bootstrap, "localhost:9092");
    assert_eq!((spec.state_dir.as_path(), spec.memory), (Path::new("potok-state"), 768 << 20));
    assert_eq!((spec.time.idle_after.millis(), spec.time.max_ahead.millis()), (10_000, 600_000));
    assert_eq!(spec.guarantee, Guarantee::ExactlyOnce);
    let computation = spec.computations.get("c").unwrap();
    assert_eq!((*computation.mode, computation.mode.place.line, computation.is_graph), (Mode::Transform, 4, false));
    assert_eq!(computation.limits.parse(), Ok(Limits { batch_size: 1_000, rate: None }));
    assert_eq!(*node(&spec).function, "f");
}

#[test]
fn pipeline_and_stream_keys_are_read() {
    let spec = parse(FULL).unwrap();
    assert_eq!((spec.memory, spec.workers, spec.partitions), (256 << 20, Some(2), Some(4)));
    assert_eq!(spec.kafka.producer["linger.ms"].expose(), "5");
    assert_eq!(spec.services.get("db").unwrap().settings.values().len(), 1);
    assert_eq!(spec.streams.keys().map(|key| key.as_str()).collect::<Vec<_>>(), ["shows", "clicks", "words"]);
    let time = |name| spec.streams.get(name).unwrap().event_time.clone().unwrap().value;
    assert_eq!(time("shows"), EventTime::Field { field: "at".parse().unwrap(), unit: TimeUnit::Seconds });
    assert_eq!(time("clicks"), EventTime::Timestamp);
    assert_eq!(spec.streams.get("clicks").unwrap().on_lost_input, OnLostInput::Skip);
}

#[test]
fn bindings_have_short_and_long_forms() {
    let spec = parse(FULL).unwrap();
    let join = spec.computations.get("graph").unwrap().nodes.get("join").unwrap();
    let streams: Vec<_> = join.outputs.values().map(|output| output.stream.as_ref().map(|s| s.as_str())).collect();
    assert_eq!(streams, [Some("words"), None, Some("c")]);
    assert_eq!(join.timers.get("t").unwrap().clock, Clock::WallClock);
    assert_eq!(join.timers.get("u").unwrap().watch.get("show"), Some(&Span::ZERO));
    assert_eq!(join.timers.get("v").unwrap().watch.get("click"), Some(&Span::from_secs(2)));
    assert_eq!(join.state.get("s").unwrap().clock, Clock::WallClock);
    assert_eq!(*join.lookups.get("l").unwrap().source, LookupSource::State("split.seen".into()));
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let messy = format!("\u{feff}{}\r\n\r\n", FULL.replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", parse(&messy).unwrap()), format!("{:?}", parse(FULL).unwrap()));
}

#[test]
fn an_error_shows_its_line_a_caret_and_the_mend() {
    let expected = "p.yaml:5:5: unknown key `inptu`\n 5 |     inptu: a\n   |     ^\nhelp: did you mean `input`?";
    assert_eq!(parse(&with_node("inptu: a")).unwrap_err().to_string(), expected);
}

#[test]
fn the_planner_reports_in_the_same_way() {
    let spec = parse(&with_node("")).unwrap();
    let expected = "p.yaml:4:15: no\n 4 |     function: f\n   |               ^\nhelp: yes";
    assert_eq!(spec.error(node(&spec).function.place, "no", "yes").to_string(), expected);
    assert_eq!(spec.error(Place::default(), "no", "yes").to_string(), "p.yaml: no\nhelp: yes");
}

#[test]
fn paths_start_from_the_spec() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name);
    let sections = "state_dir: state\nkafka: { properties: { sasl.password: { file: password } } }\n\
                    streams: { a: { topic: a, format: avro, schema: a.avsc } }";
    fs::write(path("p.yaml"), with_sections(sections)).unwrap();
    fs::write(path("password"), "word\n\n").unwrap();
    fs::write(path("a.avsc"), "\u{feff}\"long\"").unwrap();
    let spec = Spec::load(&path("p.yaml"), &Overrides::default()).unwrap();
    assert_eq!(spec.state_dir, path("state"));
    assert_eq!(spec.kafka.properties["sasl.password"].expose(), "word");
    assert_eq!(spec.streams.get("a").unwrap().schema.as_deref().unwrap(), "\"long\"");
    let absent = Spec::load(&path("absent.yaml"), &Overrides::default()).unwrap_err();
    assert!(absent.message().starts_with("cannot read the spec"), "{absent}");
}

#[test]
fn overrides_win_and_can_give_the_name() {
    let overrides = Overrides {
        environment: None,
        name: Some("other".into()),
        bootstrap: Some("c:1".into()),
        registry: Some("http://r".into()),
        instance: Some("i".into()),
        state_dir: Some("here".into()),
        memory: Some(1 << 30),
        workers: Some(7),
        standby: Some(true),
    };
    for text in [FULL, COMPUTATIONS] {
        let spec = Spec::parse(text, Path::new("dir/p.yaml"), &overrides).unwrap();
        assert_eq!((&*spec.name, &*spec.kafka.bootstrap, spec.instance.as_deref()), ("other", "c:1", Some("i")));
        assert_eq!((spec.state_dir.as_path(), spec.memory, spec.workers), (Path::new("here"), 1 << 30, Some(7)));
        assert!(spec.standby);
        assert_eq!(spec.registry.unwrap().url.expose(), "http://r");
    }
}

#[test]
fn overrides_are_checked() {
    let none = Overrides::default;
    for (overrides, variable) in [
        (Overrides { name: Some("../x".into()), ..none() }, "--name or POTOK_NAME"),
        (Overrides { bootstrap: Some(String::new()), ..none() }, "POTOK_BOOTSTRAP"),
        (Overrides { registry: Some("host:8081".into()), ..none() }, "POTOK_REGISTRY"),
        (Overrides { instance: Some("..".into()), ..none() }, "POTOK_INSTANCE"),
        (Overrides { state_dir: Some("".into()), ..none() }, "--state-dir or POTOK_STATE_DIR"),
        (Overrides { memory: Some(1), ..none() }, "POTOK_MEMORY"),
        (Overrides { workers: Some(0), ..none() }, "POTOK_WORKERS"),
    ] {
        let error = Spec::parse(FULL, Path::new("p.yaml"), &overrides).unwrap_err();
        assert!(error.message().contains(variable), "{error}");
    }
}

#[test]
fn a_damaged_file_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let symbols: Vec<char> = "{}[]:,&*!|>'\"#$-? \n\t\r\0é\u{feff}".chars().collect();
    for _ in 0..1_000 {
        let mut text: Vec<char> = FULL.chars().collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..text.len());
            text[at] = symbols[random.usize(..symbols.len())];
        }
        if let Err(error) = parse(&String::from_iter(text)) {
            assert!(error.place().line > 0 && !error.mend().is_empty(), "{error}");
        }
    }
}
