//! Values, bytes, files and another run's output.

use potok::prelude::*;
use potok::testing::{Pipeline, TestRecord, secs};

use super::complaint;
use crate::support::*;

#[test]
fn a_record_goes_in_with_its_key_time_headers_and_partition() -> Result {
    let mut it = Pipeline::builder(&single("pass", "")).partitions(3).start()?;
    it.send_all(
        "in",
        [TestRecord::new("a").time(secs(5)).header("h", "v").partition(2), TestRecord::tombstone().key("k")],
    );
    it.run()?;
    let mut records = it.take_records::<String>("out");
    records.sort_by_key(|record| record.time);
    let [first, second] = &records[..] else { panic!("{records:?}") };
    assert_eq!((&first.key, first.value.as_deref(), first.time, first.partition), (&None, Some("a"), secs(5), 2));
    assert_eq!(first.headers, [("h".to_owned(), "v".to_owned())]);
    assert_eq!((second.key.as_deref(), &second.value, second.time), (Some("k"), &None, it.now()));
    assert_eq!(
        complaint(|| it.send_all("in", [TestRecord::new("a").partition(3)])),
        "there is no partition 3\nhelp: they count from 0 and there are 3; set `partitions` for more"
    );
    Ok(())
}

#[test]
fn bytes_go_in_as_they_are() -> Result {
    let mut it = Pipeline::new(&single("pass", ""))?;
    it.send_all("in", [TestRecord::bytes(r#" "\u0061" "#), TestRecord::bytes([0xff])]);
    assert!(failure(it.run()).contains("offset 1: the record cannot be read"));
    assert_eq!(it.out(), ["a"]);
    Ok(())
}

#[test]
fn a_record_with_no_key_takes_its_streams() -> Result {
    let mut it = Pipeline::new(&spec_with("key: .", "", "it: { function: pass, input: in }"))?;
    it.send_all("in", [TestRecord::new("a"), TestRecord::new("b").key("own"), TestRecord::new("c").without_key()]);
    it.run()?;
    let keys: Vec<_> = it.take_records::<String>("out").into_iter().map(|record| record.key).collect();
    assert_eq!(keys, [Some("a".to_owned()), Some("own".to_owned()), None]);
    Ok(())
}

#[test]
fn a_file_goes_in_by_lines() -> Result {
    let (directory, yaml) = (tempfile::tempdir()?, spec_with("key: .", "", "it: { function: count, input: in }"));
    let (path, mut it) = (directory.path().join("in.jsonl"), Pipeline::builder(&yaml).partitions(3).start()?);
    std::fs::write(&path, "\u{feff}\"a\"\r\n\r\n\"a\"")?;
    it.send_file("in", &path);
    it.say("a", 1, "and once more");
    assert_eq!(it.ran(), ["a=1", "a=2", "a=3"]);

    std::fs::write(&path, "\"a\"\n\n{")?;
    assert!(complaint(|| it.send_file("in", &path)).contains("in.jsonl line 3: the line is not one JSON value"));
    assert!(complaint(|| it.send_file("in", directory.path())).starts_with("cannot read"));
    assert_eq!(it.ran(), NOTHING);
    Ok(())
}

#[test]
fn another_runs_output_goes_in_across_formats() -> Result {
    let mut first = Pipeline::new(&single("pass", "").replace("out, format: json", "out, format: text"))?;
    let records =
        [TestRecord::new("a").key([0xff]).time(secs(7)).header("h", [0xfe]), TestRecord::tombstone().key("k")];
    first.send_all("in", records.clone());
    first.run()?;

    let mut second = Pipeline::new(&single("pass", ""))?;
    second.send_output::<String>("in", &mut first, "out");
    second.run()?;
    second.assert_records("out", records);
    first.assert_count("out", 0);
    Ok(())
}

#[test]
fn a_wrong_stream_or_value_is_blamed_on_the_test() -> Result {
    let mut it = Pipeline::new(&super::word_count())?;
    assert_eq!(complaint(|| it.send("inn", "k", 1)), "the pipeline has no stream `inn`\nhelp: did you mean `in`?");
    assert!(complaint(|| it.send("words", "k", 1)).starts_with("stream `words` has no topic\nhelp: send to an input"));

    let mut it = Pipeline::new(&super::sorter())?;
    assert_eq!(complaint(|| it.assert_count("others", 0)), "`others` is a topic\nhelp: use its stream, `other`");
    assert!(complaint(|| it.assert_values("other", [[1.5]])).starts_with("the value does not fit `other`"));
    assert!(complaint(|| it.assert_count("in", 0)).starts_with("no node writes stream `in`"));
    Ok(())
}

#[test]
fn avro_with_no_schema_takes_values_too() -> Result {
    let mut it = Pipeline::new(&single("pass", "").replace("json", "avro"))?;
    it.say("k", 1, "a");
    it.run()?;
    it.assert_values("out", ["a"]);
    Ok(())
}
