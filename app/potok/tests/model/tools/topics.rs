//! Importing a compacted topic.

use potok_core::format::partition_of;
use potok_core::log::{Cleanup, Log};
use potok_core::{Record, Records};
use potok_runtime::tools::{Number, TopicSource, ValueFormat};
use potok_schemas::Codec;

use super::rig::{Rig, assert_refused};

/// Imports a topic of three partitions into `it.sum`, and gives the lines that this has then.
fn import(records: &[(&str, Option<&[u8]>)], values: ValueFormat) -> Result<Vec<String>, String> {
    let (rig, mut placed) = (Rig::new(2), Records::default());
    rig.log.create("old", Some(3), Cleanup::Compact).unwrap();
    for &(key, value) in records {
        placed.push(partition_of(key.as_bytes(), 3), Record { key: Some(key.as_bytes()), value, ..Record::default() });
    }
    rig.log.write("old", &placed).unwrap();
    rig.apply(|tools| {
        tools.import_topic(TopicSource { topic: "old".to_owned(), values, keys: None }, "it.sum", false)
    })?;
    Ok(rig.export(&[]))
}

fn numbers(name: &str) -> ValueFormat {
    ValueFormat::Numbers(vec![Number::named(name).unwrap()])
}

#[test]
fn each_key_gets_its_last_value() {
    let records: [(_, Option<&[u8]>); 4] =
        [("a", Some(b"junk")), ("gone", Some(b"1")), ("a", Some(b"258")), ("gone", None)];
    let expected = [r#"{"state":"it.sum","key":"a","value":258}"#];
    assert_eq!(import(&records, ValueFormat::Codec(Codec::json())).unwrap(), expected);
    assert_eq!(import(&[("a", Some(&258_i64.to_be_bytes()))], numbers("long")).unwrap(), expected);
    assert_eq!(import(&[("a", Some(&258_i16.to_be_bytes()))], numbers("short")).unwrap(), expected);
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    assert_refused(
        import(&[("a", Some(&(-2_i32).to_be_bytes()))], numbers("int")),
        "key \"a\": the value does not fit `u64`: invalid value: integer `-2`",
    );
    assert_refused(import(&[("a", Some(&1.5_f32.to_be_bytes()))], numbers("float")), "floating point `1.5`");
    assert_refused(import(&[("a", Some(b"258"))], numbers("long")), "has 3 bytes, and the format 8");
}
