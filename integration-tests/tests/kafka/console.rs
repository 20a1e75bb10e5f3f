//! The console in Chromium. Each test here sets a pipeline up for a file of `app/server/console/tests`.

use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use potok_core::format::partition_of;
use potok_integration_tests::{Kafka, PARTITIONS, Pipeline, Process, Record, repository, wait_until};
use serde_json::json;

use crate::fixtures::{Api, TOKEN};
use crate::scenario::{Scenario, now};

/// The examples `orders` and `click-join`, side by side.
const SHOP: &str = "
name: shop
partitions: 4
dead_letters: true
time: { idle_after: 1h }
services:
  catalog: { type: price_list, cents: { tea: 350, cake: 420 } }
streams:
  orders: { topic: orders, format: json, key: customer }
  customers: { topic: customers, format: json, key: id }
  bills: { topic: bills, format: json }
  alerts: { topic: alerts, format: json }
  shows: { topic: shows, format: json, key: id, event_time: at, disorder: 2s }
  clicks: { topic: clicks, format: json, key: id, event_time: at, disorder: 2s }
  attributions: { topic: attributions, format: json }
computations:
  billing:
    nodes:
      price: { function: price_orders, input: orders }
      name: { function: add_name, input: priced, lookups: { customers: { stream: customers } } }
      watch: { function: watch_spending, input: bills, dynamic: { limit: 10000 } }
  attribute: { function: click_join, inputs: { show: shows, click: clicks }, dynamic: { wait: 5s } }
";

/// What would run or load something, if it ever became markup.
const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// Runs `NAME.test.js` on a copy's console.
#[track_caller]
pub(crate) fn browse(name: &str, process: &mut Process, variables: &[(&str, &str)]) {
    let mut command = Command::new(repository().join("app/server/console/test"));
    let output =
        command.arg(name).env("POTOK_URL", Api::of(process).url).envs(variables.iter().copied()).output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{out}{errors}");
}

fn order(customer: &str, product: &str, quantity: u64) -> Record {
    Record::new(customer, json!({ "customer": customer, "product": product, "quantity": quantity }).to_string())
}

#[test]
fn every_screen_of_a_busy_pipeline_works_by_keyboard() {
    let pipeline = Pipeline::new(&Kafka::shared(), SHOP);
    let [orders, shows, clicks] = ["orders", "shows", "clicks"].map(|name| pipeline.create_topic(name));
    let bad = [order("c-12", "coffee", 1), Record::new("c-31", "{\"customer\":"), order(MARKUP, MARKUP, 1)];
    // The last has more digits than a number of JavaScript.
    pipeline.kafka.write(&orders, bad.into_iter().chain([order("rich", "tea", 25_734_855_013_545_701)]));
    let [mut a, _b] = ["shop-0", "shop-1"]
        .map(|name| pipeline.instance(name).env("POTOK_NAME", "shop").env("POTOK_HTTP_TOKEN", TOKEN).start());

    let ((stop, stopped), writer) = (mpsc::channel::<()>(), pipeline.kafka.writer());
    let load = std::thread::spawn(move || {
        let (mut random, mut shown) = (fastrand::Rng::with_seed(1), 0);
        while stopped.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
            writer
                .send(&orders, (0..random.u32(20..80)).map(|_| order(&format!("c-{}", random.u32(..2_000)), "tea", 4)));
            let ids: Vec<_> = (shown..shown + 24).map(|number| format!("ad-{number}")).collect();
            let event = |id: &String, at: i64| Record::new(&**id, json!({ "id": id, "ad": 7, "at": at }).to_string());
            writer.send(&shows, ids.iter().map(|id| event(id, now())));
            // One partition's clicks are three minutes late.
            let delay = |id: &String| if partition_of(id.as_bytes(), PARTITIONS as u32) == 2 { 180_000 } else { 0 };
            writer.send(&clicks, ids.iter().step_by(3).map(|id| event(id, now() - delay(id))));
            shown += 24;
        }
    });
    let api = Api::of(&mut a).with("authorization", &format!("Bearer {TOKEN}"));
    api.await_healthy(2);
    wait_until("the first orders", || {
        api.get("dead-letters")["letters"].as_array().unwrap().len() == 3
            && api.get("state?key=rich")["states"] != json!([])
    });
    browse("screens", &mut a, &[("POTOK_HTTP_TOKEN", TOKEN), ("MARKUP", MARKUP)]);
    drop(stop);
    load.join().unwrap();
}

#[test]
fn a_stuck_pipeline_says_why_and_no_other_page_can_use_it() {
    let mut run = Scenario::new(PARTITIONS, "it: { function: fragile, input: in, timers: { bell: wall_clock } }");
    let mut process = run.start();
    run.write([Record::new(MARKUP, "bad")]);
    run.ask([(Record::new(MARKUP, "a"), "1 a")]);
    browse("trouble", &mut process, &[("MARKUP", MARKUP)]);
    run.finish(&mut process);
}
