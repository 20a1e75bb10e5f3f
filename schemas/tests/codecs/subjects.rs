//! Subjects, references, and the ways in which a record names its schema.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use potok_schemas::{Codec, CodecError, Part, Registry, RegistryError, Standing, inline_references};
use serde_json::{Value, json};

use crate::streams::{GUID, LONG, STRING, Scripted, codec, named};
use crate::{assert_bad, assert_refused, encoded, to_json};

#[test]
fn each_strategy_names_the_subjects_of_key_and_value() {
    let schemas = [named("shop.Order", &[("id", LONG)]), named("shop.Key", &[("id", LONG)])];
    for (strategy, subjects) in [
        ("topic_name", ["t-key", "t-value"]),
        ("record_name", ["shop.Key", "shop.Order"]),
        ("topic_record_name", ["t-shop.Key", "t-shop.Order"]),
    ] {
        let registry = Arc::default();
        let settings = format!(
            "format: avro, schema: 0, subject_strategy: {strategy}, key_format: avro, key_schema: 1, key_subject_strategy: {strategy}"
        );
        codec(&registry, &settings, &[&schemas[0], &schemas[1]]).unwrap().register().unwrap();
        let registered = subjects.map(|subject| registry.version(subject, 1).unwrap().1);
        assert_eq!(registered, [schemas[1].clone(), schemas[0].clone()]);
    }
    assert_refused(
        codec(&Arc::default(), "format: avro, schema: 0, subject_strategy: record_name", &[LONG]),
        "a record",
    );
}

#[test]
fn under_record_names_each_branch_of_a_union_is_a_schema_of_its_own() {
    let registry = Arc::default();
    let sum = named("Sum", &[("cents", LONG)]);
    let union = format!("[{}, {}]", named("Paid", &[("sum", &sum)]), named("Refunded", &[("back", r#""Sum""#)]));
    let mut events = codec(&registry, "format: avro, schema: 0, subject_strategy: record_name", &[&union]).unwrap();
    events.register().unwrap();
    let refund = json!({"back": {"cents": 3}});
    let bytes = encoded(&mut events, &refund);
    assert_eq!(bytes, [0, 0, 0, 0, registry.version("Refunded", 1).unwrap().0 as u8, 6]);
    assert_eq!(events.decode(Some(&bytes)), Ok(Some(refund.clone())));
    assert_eq!(codec(&registry, "format: avro", &[]).unwrap().decode(Some(&bytes)), Ok(Some(refund)));
}

#[test]
fn with_registering_off_the_id_is_found_or_its_absence_is_refused() {
    let registry = Arc::new(Scripted { read_only: true, ..Scripted::default() });
    let writer = || codec(&registry, "format: avro, schema: 0", &[&named("a.R", &[("id", LONG)])]).unwrap();
    registry.inner.register("t-value", &named("a.R", &[("id", STRING)])).unwrap();
    let Err(RegistryError::Refused(cause)) = writer().register() else { panic!("another schema was taken for ours") };
    assert!(cause.contains("`t-value`") && cause.contains("registry.register"), "{cause}");
    assert_eq!(writer().review().unwrap()[0].standing, Standing::Missing(cause));
    assert!(matches!(writer().encode(&json!({"id": 1}), &mut Vec::new()), Err(CodecError::Retry(_))));

    let respelt = r#"{"namespace":"a","fields":[{"type":{"type":"long"},"name":"id"}],"name":"R","type":"record"}"#;
    registry.inner.register("t-value", respelt).unwrap();
    assert_eq!(encoded(&mut writer(), &json!({"id": 1})), [0, 0, 0, 0, 2, 2]);
}

#[test]
fn a_review_tells_how_each_schema_stands_and_registers_nothing() {
    let (old, new) = (named("R", &[("id", STRING)]), named("R", &[("id", LONG)]));
    for objection in [None, Some("no")] {
        let registry = Arc::new(Scripted { objection, ..Scripted::default() });
        for (subject, schema) in [("t-key", LONG), ("t-value", &old), ("t-value", &named("R", &[("id", r#""int""#)]))] {
            registry.register(subject, schema).unwrap();
        }
        let settings = "format: avro, schema: 0, key_format: avro, key_schema: 1";
        let [key, value] = &codec(&registry, settings, &[&new, LONG]).unwrap().review().unwrap()[..] else { panic!() };
        assert_eq!((key.part, &key.standing, key.unreadable.len()), (Part::Key, &Standing::Registered(1), 0));
        assert_eq!(value.standing, objection.map_or(Standing::Accepted, |why| Standing::Incompatible(why.into())));
        assert!(matches!(&value.unreadable[..], [(1, cause)] if cause.contains("`id`")), "{value:?}");
        assert_eq!(registry.versions("t-value"), Ok(vec![1, 2]));
    }
}

#[test]
fn files_that_refer_to_each_other_make_one_schema_in_any_order() {
    let order = named("shop.Order", &[("line", r#""Line""#), ("total", r#""money.Sum""#)]);
    let (line, sum) = (named("shop.Line", &[("price", r#""money.Sum""#)]), named("money.Sum", &[("cents", LONG)]));
    let other_sum = named("money.Sum", &[("cents", STRING)]);
    let registry = Arc::default();
    let with = |references: &str| {
        codec(
            &registry,
            &format!("format: avro, schema: 0, schema_references: {references}"),
            &[&order, &line, &sum, &other_sum, "{"],
        )
    };
    for references in ["[1, 2]", "[2, 1]"] {
        let value = json!({"line": {"price": {"cents": 1}}, "total": {"cents": 2}});
        assert_eq!(encoded(&mut with(references).unwrap(), &value), [0, 0, 0, 0, 1, 2, 4]);
    }
    assert_refused(with("[1]"), "money.Sum");
    assert_refused(with("[1, 2, 3]"), "define `money.Sum` in two ways");
    assert_refused(with("[1, 4]"), "reference 2");
}

#[test]
fn an_endless_chain_of_references_is_refused() {
    let link = |at: usize| named(&format!("R{at}"), &[("next", &format!(r#""R{}""#, at + 1))]);
    assert_refused(inline_references(&link(0), &(1..10_000).map(link).collect::<Vec<_>>()), "128 deep");
}

#[test]
fn a_header_names_the_schema_by_id_or_guid() {
    let registry: Arc<Scripted> = Arc::default();
    registry.register("t-value", LONG).unwrap();
    let (mut codec, guid) = (codec(&registry, "format: avro", &[]).unwrap(), [&[1][..], &GUID].concat());
    for header in [&[0, 0, 0, 0, 1][..], &guid] {
        // Zero is also how a frame begins.
        assert_eq!(codec.decode_with(Some(header), Some(&[0])), Ok(Some(0_i64)));
        assert_eq!(codec.decode(Some(&[header, &[14]].concat())), Ok(Some(7_i64)));
        assert_eq!(codec.decode_with::<i64>(Some(header), None), Ok(None));
    }
    assert_eq!(registry.fetches.load(Relaxed), 2);
    for header in [&b"1"[..], b"", &guid[..16], &[0, 0, 0, 0, 1, 0]] {
        assert_bad(codec.decode_with::<i64>(Some(header), Some(&[14])), "schema id header");
    }
}

#[test]
fn json_is_read_with_or_without_a_frame() {
    for frame in [&[][..], &[0, 0, 0, 1, 44], &[1; 17]] {
        let record = [frame, br#"{"a": 1}"#].concat();
        assert_eq!(Codec::json().decode(Some(&record)), Ok(Some(json!({"a": 1}))));
        assert_eq!(to_json(&mut Codec::json(), &record).unwrap(), r#"{"a":1}"#);
    }
    assert_bad(Codec::json().decode::<Value>(Some(&[0, 0, 0])), "column");
}

#[test]
fn an_outage_or_an_unknown_id_is_retried_and_asked_about_once_a_second() {
    for is_down in [true, false] {
        let registry = Arc::new(Scripted { is_down: is_down.into(), ..Scripted::default() });
        let (codec, start) = (codec(&registry, "format: avro", &[]).unwrap(), Instant::now());
        let read = || codec.clone().decode::<i64>(Some(&[0, 0, 0, 0, 1, 14]));
        (0..1_000).for_each(|_| assert!(matches!(read(), Err(CodecError::Retry(cause)) if cause.contains("schema 1"))));
        assert!(registry.fetches.load(Relaxed) as u64 <= 1 + start.elapsed().as_secs());

        registry.register("t-value", LONG).unwrap();
        registry.is_down.store(false, Relaxed);
        std::thread::sleep(Duration::from_secs(1));
        assert_eq!(read(), Ok(Some(7)));
    }
}
