//! Dead letters, and a record that blocks its partition.

use potok_integration_tests::{Record, wait_until};
use serde_json::{Value, json};

use super::each;
use crate::fixtures::Api;
use crate::scenario::{Scenario, await_version};

const FRAGILE: &str = "it: { function: fragile, input: in, timers: { bell: wall_clock } }";

/// The keys of all letters, page by page.
fn keys(api: &Api, query: &str) -> Vec<Value> {
    let (mut keys, mut before) = (Vec::new(), String::new());
    loop {
        let page = api.get(&format!("dead-letters?{query}{before}"));
        keys.extend(each(&page["letters"], "key").as_array().unwrap().clone());
        let Some(next) = page["next"].as_str() else { return keys };
        before = format!("&before={next}");
    }
}

#[test]
fn letters_come_in_pages_the_latest_first_and_are_replayed() {
    let mut run = Scenario::new(1, FRAGILE);
    run.pipeline.configure("dead_letters", json!(true));
    let mut process = run.start();
    let api = Api::of(&mut process);
    let names: Vec<_> = (0..9).map(|number| json!(format!("k{number}"))).rev().collect();
    for batch in [0..4, 4..9] {
        run.feed(batch.map(|number| Record::new(format!("k{number}"), "bad")));
    }
    wait_until("all letters", || keys(&api, "limit=500") == names);
    assert_eq!([keys(&api, "limit=2"), keys(&api, "limit=4")], [names.clone(), names.clone()]);

    let ids = each(&api.get("dead-letters?limit=3")["letters"], "id");
    let letter = api.get(&format!("dead-letters/{}", ids[1].as_str().unwrap()));
    assert_eq!((&letter["key"], &letter["value"]), (&json!("k7"), &json!("bad")));
    assert_eq!(letter, run.order("dead-letters show", &[ids[1].as_str().unwrap()]));
    await_version(&mut process, &api.call("PATCH", "parameters", json!({ "target": "it", "set": { "mended": true } })));
    assert_eq!(api.call("POST", "dead-letters/replay", json!({ "ids": [ids[1], ids[2]] }))["ordered"], 2);
    assert_eq!(keys(&api, "limit=3"), [&names[..1], &names[3..]].concat());
    assert_eq!(keys(&api, "limit=5&all=true"), names);
    assert_eq!(api.call("POST", "dead-letters/replay", json!({ "all": true }))["ordered"], 7);
    assert_eq!(api.get("dead-letters"), json!({ "letters": [], "next": null }));
    (0..9).for_each(|number| run.expect(&format!("k{number}"), "1 bad"));
    run.finish(&mut process);
}

#[test]
fn a_blocking_record_is_named_in_the_status_and_stays_text_in_a_terminal() {
    let mut run = Scenario::new(1, FRAGILE);
    let mut process = run.start();
    let api = Api::of(&mut process);
    let key = format!("\u{1b}[2J\n{}", "k".repeat(5_000));
    run.write([Record::new(&*key, "bad")]);
    run.ask([(Record::new("k", "a"), "1 a")]);
    let problem =
        api.await_status("the block", |status| status["problems"][0]["kind"] == "blocked")["problems"][0].clone();
    assert_eq!(problem["set_aside"], format!("{}:0:0", run.input));
    assert_eq!(api.code("/readyz"), 200, "the upgrade that mends it has to be able to roll");
    let text = run.command("status", &["--check"], 5).log();
    assert!(text.contains("STUCK: Task 0 waits at a bad record") && !text.contains('\u{1b}'), "{text}");

    api.call("POST", "dead-letters/set-aside", json!({ "origin": problem["set_aside"] }));
    run.await_output();
    let letter = &api.get("dead-letters")["letters"][0];
    assert!(letter["shortened"] == true && letter["key"].as_str().unwrap().len() <= 1_024, "{letter}");
    assert_eq!(api.get(&format!("dead-letters/{}", letter["id"].as_str().unwrap()))["key"], key);
}
