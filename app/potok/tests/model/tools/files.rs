//! Exporting and importing lines of JSON.

use potok_core::log::Log;
use potok_runtime::tools::StateChange;

use super::rig::{Rig, assert_refused, by_last_byte, numbers};

const SUM: &str = r#"{"state":"it.sum","key":"a","value":5}"#;

/// The output that follows what the first run gave.
fn later_output(rig: &mut Rig, later: &[(Vec<u8>, u64)]) -> Vec<(Vec<u8>, Vec<String>)> {
    let before = rig.log.describe("out").unwrap().map(|_| rig.output()).unwrap_or_default();
    rig.write(later);
    let skip =
        |(key, lines): (Vec<u8>, Vec<String>)| (key.clone(), lines[before.get(&key).map_or(0, Vec::len)..].to_vec());
    rig.finish().into_iter().map(skip).collect()
}

#[test]
fn a_pipeline_goes_on_from_an_export_as_the_first_does() {
    for seed in 0..4 {
        let (mut first, mut second) = (Rig::after(3, &numbers(seed, 200)), Rig::new(1 + seed as u32));
        let lines = first.export(&[]);
        assert!(second.import(lines.join("\n")).unwrap().is_harmless());
        // A hash map has its entries in any order.
        let others = ["it.sum", "it.by_number", "it.by_bytes", "it.queue", "it.bell"];
        assert_eq!(second.export(&others), first.export(&others), "seed {seed}");
        let later = numbers(seed + 100, 100);
        assert_eq!(later_output(&mut second, &later), later_output(&mut first, &later), "seed {seed}");
    }
}

#[test]
fn each_kind_of_state_has_its_line() {
    let rig = Rig::after(2, &[(b"a".to_vec(), 3), (vec![0xff], 1)]);
    let lines = rig.export(&[]).join("\n");
    for part in [
        r#"{"state":"it.sum","key":"a","value":3}"#,
        r#"{"state":"it.sum","key_hex":"ff","value":1}"#,
        r#"{"state":"it.bell","key":"a","due":1700001000000}"#,
        r#"{"state":"it.by_number","key":"a","entry":3,"expires":1700086400000,"value":18446744073709551612}"#,
        r#"{"state":"it.by_bytes","key":"a","entry_hex":"00ff","value":"\n\"\u001b"}"#,
        r#"{"state":"it.queue","key":"a","index":0,"expires":"#,
        r#""key":"a","value":{"wide":340282366920938463463374607431768211453,"least":-9223372036854775805,"bytes":[3]"#,
        // JSON has no NaN.
        r#"{"state":"it.awkward","key_hex":"ff","value_hex":""#,
    ] {
        assert!(lines.contains(part), "{part} is not in {lines}");
    }
    let sizes: Vec<_> =
        rig.tools().list().unwrap().into_iter().map(|state| (state.claimed, state.keys, state.entries)).collect();
    assert_eq!(sizes, [(true, 2, 2); 6]);
}

#[test]
fn keys_that_another_partitioner_placed_keep_their_places() {
    let (mut first, mut second) = (Rig::new(4), Rig::new(4));
    first.write_by(&numbers(1, 100), by_last_byte);
    first.run().unwrap();
    let lines = first.export(&["it.sum"]).join("\n");
    second.import(&lines).unwrap();
    for rig in [&mut first, &mut second] {
        rig.write_by(&numbers(2, 100), by_last_byte);
        rig.run().unwrap();
    }
    assert_eq!(second.export(&["it.sum"]), first.export(&["it.sum"]));
    assert_refused(Rig::new(5).import(&lines), "where Java's producer would not put it");
}

#[test]
fn an_import_replaces_what_its_keys_had_and_leaves_the_rest() {
    let rig = Rig::after(2, &[(b"a".to_vec(), 1), (b"a".to_vec(), 2), (b"b".to_vec(), 3)]);
    let summary = rig.import(format!("{SUM}\n{}", r#"{"state":"it.bell","key":"a","due":"2030-01-01"}"#)).unwrap();
    let changes: Vec<_> = summary.states.values().copied().collect();
    assert_eq!(
        changes,
        [StateChange { replaced: 1, ..Default::default() }, StateChange { added: 1, deleted: 2, ..Default::default() }]
    );
    assert!(!summary.is_harmless());
    let [bell, other] = [
        r#"{"state":"it.bell","key":"a","due":1893456000000}"#,
        r#"{"state":"it.bell","key":"b","due":1700001000000}"#,
    ];
    assert_eq!(rig.export(&["it.bell"]), [bell, other]);

    rig.apply(|tools| tools.import("file", bell.as_bytes(), true)).unwrap();
    assert_eq!(rig.export(&["it.bell"]), [bell]);
    assert_eq!(rig.export(&["it.sum"]).len(), 2);
}

#[test]
fn a_list_is_put_in_order_and_numbered_anew() {
    let mut rig = Rig::after(1, &[1, 2, 3, 4].map(|number| (b"a".to_vec(), number)));
    let item = |index: u64, value: u64| format!(r#"{{"state":"it.queue","key":"a","index":{index},"value":{value}}}"#);
    rig.import([item(70, 9), item(5, 8)].join("\n")).unwrap();
    rig.write(&[(b"a".to_vec(), 7)]);
    rig.run().unwrap();
    let last = rig.output()[&b"a"[..]].last().unwrap().clone();
    assert!(last.contains("(3, [8, 9, 7])"), "{last}");
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let other = r#"{"state":"it.sum","key":"b","value":6}"#;
    for text in [format!("\u{feff}{SUM}\r\n\r\n  \t\r\n{other}\r\n"), format!("\n {SUM} \n\u{feff}{other}")] {
        let rig = Rig::new(2);
        rig.import(text).unwrap();
        assert_eq!(rig.export(&[]), [SUM, other]);
    }
}

#[test]
fn one_bad_line_changes_nothing_and_is_named() {
    let deep = format!(r#"{{"state":"it.sum","key":{}"#, "[".repeat(100_000));
    let large = format!(r#"{{"state":"it.by_bytes","key":"a","entry":"x","value":"{}"}}"#, "x".repeat(2 << 20));
    let cases = [
        (r#"{"state":"it.sun","key":"a","value":1}"#, "did you mean `it.sum`"),
        (r#"{"state":"it.sum","key":"a","value":-1}"#, "does not fit `u64`"),
        (r#"{"state":"it.sum","key":"a","value":18446744073709551616}"#, "does not fit `u64`"),
        (r#"{"state":"it.sum","key":"a","value_hex":"a161"}"#, "does not fit `u64`"),
        (r#"{"state":"it.sum","key":"a"}"#, "needs `value`"),
        (r#"{"state":"it.sum","value":1}"#, "either `key` or `key_hex`"),
        (r#"{"state":"it.sum","key":1.5,"value":1}"#, "`key` must be text"),
        (r#"{"state":"it.sum","key_hex":"f","value":1}"#, "hexadecimal"),
        (r#"{"state":"it.sum","key":"a","value":1,"due":5}"#, "cannot have `due`"),
        (r#"{"state":"it.sum","key":"a","value":1,"expiry":5}"#, "unknown field `expiry`"),
        (r#"{"state":"it.sum","key":"a","value":1,"partition":2}"#, "must be below 2"),
        (r#"{"state":"it.by_number","key":"a","entry":128,"value":1}"#, "`entry` does not fit `i8`"),
        (r#"{"state":"it.queue","key":"a","value":1}"#, "needs `index`"),
        (r#"{"state":"it.bell","key":"a","due":"02/01/2024"}"#, "ISO 8601"),
        (r#"{"state":"it.sum","key":"a","#, "EOF"),
        (r#"["it.sum","a"]"#, "one JSON object"),
        (&format!("{SUM}\r{SUM}"), "CR alone"),
        (&deep, "recursion limit"),
        (&large, "max.message.bytes"),
        (&"x".repeat(9 << 20), "longer than 8 MiB"),
    ];
    let rig = Rig::new(2);
    for (line, cause) in cases {
        let outcome = rig.import(format!("{SUM}\n\n{line}\n{SUM}"));
        assert_refused(outcome.clone(), "state.jsonl line 3: ");
        assert_refused(outcome, cause);
    }
    assert_refused(rig.import([0xff, 0xfe, b'{', 0]), "UTF-16");
    assert_eq!(rig.log.describe("rig.changelog").unwrap(), None);
}
