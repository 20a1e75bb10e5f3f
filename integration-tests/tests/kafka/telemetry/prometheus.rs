//! A real Prometheus, on the chart's alerts and dashboard.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use potok_integration_tests::{PARTITIONS, Pipeline, Process, repository, wait_for, wait_until};
use serde_json::{Value, json};

use crate::alarms::{ON_TIME, event, repartitioned, timer};
use crate::fixtures::Api;
use crate::scenario::keys;

struct Prometheus {
    address: String,
    _process: Process,
}

impl Prometheus {
    fn scrape(pipeline: &Pipeline, copies: &mut [Process]) -> Self {
        let targets: Vec<_> = copies.iter_mut().map(|copy| Api::of(copy).url.replace("http://", "")).collect();
        let config = json!({
            "global": { "scrape_interval": "1s", "evaluation_interval": "1s" },
            "rule_files": [repository().join("helm/files/alerts.yaml")],
            "scrape_configs": [{ "job_name": "potok", "static_configs": [{ "targets": targets }] }],
        });
        let config = pipeline.file("prometheus.json", &config.to_string());
        let mut command = Command::new(repository().join("integration-tests/prometheus"));
        command.arg("--web.listen-address=127.0.0.1:0").arg("--config.file").arg(&config);
        command.arg("--storage.tsdb.path").arg(config.with_extension("data"));
        let mut process = Process::start(command, config.with_extension("log"));
        process.await_event("ready to receive");
        process.await_event("Listening on");
        let log = process.log();
        let mut words = log[log.find("Listening on").unwrap()..].split_whitespace();
        Self { address: words.find_map(|word| word.strip_prefix("address=")).unwrap().to_owned(), _process: process }
    }

    #[track_caller]
    fn ask(&self, path: &str, query: &str) -> Value {
        let answer = ureq::get(format!("http://{}/api/v1/{path}", self.address)).query("query", query).call();
        let mut answer = answer.unwrap_or_else(|error| panic!("{path} {query}: {error}"));
        serde_json::from_str::<Value>(&answer.body_mut().read_to_string().unwrap()).unwrap()["data"].take()
    }

    #[track_caller]
    fn await_series(&self, query: &str) {
        wait_until(&format!("a series of {query}"), || self.ask("query", query)["result"][0].is_object());
    }
}

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// Each text under one of these keys, at any depth.
fn texts<'a>(value: &'a Value, keys: &[&str]) -> Vec<&'a str> {
    let own = keys.iter().filter_map(|key| value.get(key)?.as_str());
    let inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()));
    own.chain(inner.flat_map(|inner| texts(inner, keys))).collect()
}

/// The words that look like the name of one of Potok's metrics.
fn names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("potok_") || word.starts_with("messaging_client_")).collect()
}

#[test]
fn prometheus_has_every_metric_that_the_alerts_the_dashboard_and_the_manual_name() {
    let mut run = repartitioned(PARTITIONS);
    // With time, timers, state and standbys, every metric has a series.
    let numbers = format!("  numbers: {{ topic: {}, format: text }}", run.pipeline.topic("numbers"));
    let number = "  number: { function: number, input: out, outputs: { out: numbers } }";
    run.edit("computations:", &format!("{numbers}\ncomputations:\n{number}"));
    let mut copies = ["a", "b"].map(|name| run.instance(name).env("POTOK_STANDBY", "true").start());
    let prometheus = Prometheus::scrape(&run.pipeline, &mut copies);
    prometheus.await_series("count(potok_task_phase{phase='running'}) == 4 and count(potok_standby_lag) == 4");
    run.write(keys().map(|key| timer(&key, 1_000, 9_000)));
    run.check(keys().map(|key| (event(&key, 1_000), ON_TIME)));
    let own = format!("{{pipeline='{}', computation='forward'}}", run.pipeline.name);
    prometheus.await_series(&format!("sum(potok_input_messages_total{own}) == 80 and sum(potok_input_lag{own}) == 0"));
    prometheus.await_series("sum(potok_user_set_total{node='alarm'}) == 40 and count(potok_user_last_due) > 0");

    let rules = wait_for("the alerts to be evaluated", || {
        Some(prometheus.ask("rules", "")).filter(|rules| !texts(rules, &["health"]).contains(&"unknown"))
    });
    assert_eq!(texts(&rules, &["lastError"]).concat(), "");
    let dashboard = serde_json::from_str(&read("helm/files/dashboard.json")).unwrap();
    let (alerts, panels) = (texts(&rules, &["query"]), texts(&dashboard, &["expr"]));
    assert!(!alerts.is_empty() && !panels.is_empty());
    for query in alerts.iter().chain(&panels) {
        assert!(!names(query).is_empty(), "{query} names none of Potok's metrics");
        prometheus.ask("query", &query.replace("$pipeline", &run.pipeline.name).replace("$__rate_interval", "1m"));
    }
    let queries = [alerts, panels, texts(&dashboard, &["query"])].concat().join(" ");
    names(&queries).into_iter().for_each(|name| prometheus.await_series(name));

    // The manual's tables have each metric, and no other.
    let manual = read("docs/telemetry.md");
    let cells: String = manual.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next()).collect();
    names(&cells).into_iter().for_each(|name| prometheus.await_series(&format!("{name} or {name}_count")));
    let served = prometheus.ask("metadata", "").as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    let unlisted: Vec<_> = names(&served).difference(&names(&cells)).copied().collect();
    assert_eq!(unlisted, ["potok_user_last_due", "potok_user_set_total"]);
}
