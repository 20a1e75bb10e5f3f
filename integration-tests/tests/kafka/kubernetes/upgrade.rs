//! A release's life, with the ledger under load.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use potok_integration_tests::{Kafka, Output, assert_holds, wait_until};
use serde_json::json;

use super::api::text;
use super::pod::passes;
use super::release::{PIPELINE, Release, ledger_spec};
use super::tools::Image;
use crate::fixtures::Ledger;

const SPEC: &str = "/etc/potok/pipeline.yaml";

struct Story {
    release: Release,
    kafka: Kafka,
    /// Begins the name of each topic.
    test: String,
    old: Image,
    new: Image,
}

#[test]
#[ignore = "takes minutes, and needs Kubernetes"]
fn the_ledger_is_exact_through_an_install_an_upgrade_and_rollbacks() {
    let kafka = Release::start_kafka();
    let mut ledger = Ledger::with_payments(&kafka, 100);
    let (old, new) = (Image::of("potok-examples"), Image::of("potok-fixtures"));
    let story = Story { release: Release::prepare(&kafka), kafka, test: ledger.pipeline.name.clone(), old, new };
    let release = &story.release;

    story.install();
    let token = release.token();
    thread::scope(|scope| {
        let (_stop, stopped) = mpsc::channel::<()>();
        let ledger = &mut ledger;
        scope.spawn(move || {
            while stopped.recv_timeout(Duration::from_millis(400)) == Err(RecvTimeoutError::Timeout) {
                ledger.pay(200);
            }
        });
        story.upgrade();
        story.change_a_limit_and_roll_back();
    });
    ledger.await_output();
    story.check_audits();
    story.refuse_what_would_break_it();
    story.start_a_pod_while_kafka_is_away();
    ledger.pay(100);
    story.roll_back_to_the_old_version();
    ledger.pay(100);
    ledger.await_output();
    story.rename_the_state();
    ledger.pay(100);
    ledger.await_output();
    assert_eq!(release.token(), token);
    assert!(![0, 1].iter().any(|pod| release.node.log(&format!("ledger-{pod}")).contains(Kafka::PASSWORD)));

    release.node.take_exits("ledger-");
    release.uninstall();
    assert_eq!(release.node.take_exits("ledger-"), [0, 0], "the pods stop cleanly within their grace period");
    story.kafka.await_stable(&story.topic("balances"));
    ledger.await_output();
}

impl Story {
    fn topic(&self, name: &str) -> String {
        format!("{}-{name}", self.test)
    }

    fn old_spec(&self) -> String {
        ledger_spec(&self.test)
    }

    fn new_spec(&self) -> String {
        let audits = format!("  audits: {{ topic: {}, format: text }}\ncomputations:", self.topic("audits"));
        let spec = self.old_spec().replace("function: ledger", "function: audited_ledger");
        spec.replace("computations:", &audits) + "      audit: { function: audit, input: booked }\n"
    }

    fn await_progress(&self) {
        self.kafka.await_progress(PIPELINE, &self.topic("payments"));
    }

    /// Revision 1.
    fn install(&self) {
        let release = &self.release;
        let refusal = release.deploy(&self.old, &self.old_spec().replace("key:", "kee:"), "").unwrap_err();
        assert!(refusal.contains("pipeline.yaml:4") && refusal.contains("kee"), "{refusal}");
        assert_eq!((release.node.take_exits("ledger-apply"), release.api.names("statefulsets")), (vec![2], vec![]));
        release.helm("uninstall ledger").unwrap();

        let notes = release.deploy(&self.old, &self.old_spec(), "--wait --timeout=2m").unwrap();
        assert!(notes.contains(PIPELINE), "{notes}");
        assert_eq!(release.node.take_exits("ledger-apply"), [0]);
        (0..2).for_each(|pod| release.await_tasks(pod));
        release.helm("test ledger").unwrap();
        let status = release.ask(0, "status", &release.token()).unwrap();
        assert_eq!(status["copies"].as_array().map(Vec::len), Some(2), "{status}");
        assert_eq!(release.ask(0, "status", ""), None);
    }

    /// Revision 2.
    fn upgrade(&self) {
        let (release, node) = (&self.release, &self.release.node);
        self.await_progress();
        node.hold_readiness(true);
        release.deploy(&self.new, &self.new_spec(), "").unwrap();
        wait_until("the first new pod", || release.runs(1, &self.new));
        (0..2).for_each(|pod| release.await_tasks(pod));
        self.kafka.read_at_least(&self.topic("audits"), 1);
        self.await_progress();
        assert!(release.runs(0, &self.old), "old and new pods work side by side");
        assert_eq!((node.take_exits("ledger-0"), node.take_exits("ledger-1")), (vec![], vec![0]));

        let eviction = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": "ledger-0" } });
        assert_eq!(release.api.call("POST", "pods/ledger-0/eviction", &eviction).0, 429, "the budget keeps one pod");

        // The old pod gets tasks with the new node's state. It must not run them, and must not hold the rollout up.
        release.replace(1);
        wait_until("the old pod to refuse", || node.take_exits("ledger-0").contains(&1));
        assert!(node.log("ledger-0").contains("no node claims the stored value state `book.audit.seen`"));
        node.hold_readiness(false);
        release.await_rollout();
        assert!(release.runs(0, &self.new));
        self.await_progress();
    }

    /// Revisions 3 and 4.
    fn change_a_limit_and_roll_back(&self) {
        let release = &self.release;
        let (pods, token) = (release.await_rollout(), release.token());
        let batch_size =
            || release.ask(1, "parameters", &token).unwrap()["values"]["book:limits"]["batch_size"].as_u64();
        let limited = self.new_spec().replace("    nodes:", "    limits: { batch_size: 777 }\n    nodes:");
        release.deploy(&self.new, &limited, "").unwrap();
        assert_eq!(batch_size(), Some(777));
        release.helm("rollback ledger").unwrap();
        assert_eq!(batch_size(), None);
        assert_eq!(release.await_rollout(), pods, "a dynamic value restarts no pod");
        self.await_progress();
    }

    /// From an account's first payment under the new version, the new field and the new node count each one once.
    fn check_audits(&self) {
        let mut payments = BTreeMap::<_, u64>::new();
        self.kafka
            .read(&self.topic("balances"))
            .iter()
            .for_each(|one| *payments.entry(one.key_text()).or_default() += 1);
        let (audits, mut expected) = (self.kafka.read(&self.topic("audits")), Output::default());
        for (account, total) in payments {
            let first = audits.iter().find(|audit| audit.key_text() == account).unwrap().value_text();
            let first: u64 = first.split(' ').next().unwrap().parse().unwrap();
            assert!(first > 1, "{account} has state from before the upgrade");
            (first..=total).zip(1..).for_each(|(all, new)| expected.push(&account, format!("{all} {new} {new}")));
        }
        expected.assert_final_in(&self.kafka, &self.topic("audits"));
    }

    fn refuse_what_would_break_it(&self) {
        let release = &self.release;
        let pods = release.await_rollout();
        release.node.take_exits("ledger-apply");

        let refusal = release.deploy(&self.new, &self.new_spec(), "--set=name=other").unwrap_err();
        assert!(refusal.contains("would start from nothing"), "{refusal}");
        let wider = self.new_spec().replace("managed: false", "managed: false, configs: { retention.ms: 1h }");
        let refusal = release.deploy(&self.new, &wider, "--set=replicas=3").unwrap_err();
        assert!(refusal.contains("kafka-configs.sh"), "{refusal}");
        assert_ne!(self.kafka.settings(&self.topic("payments")).get("retention.ms"), Some(&"3600000".to_owned()));
        let refusal = release.helm("rollback ledger 1").unwrap_err();
        assert!(refusal.contains("no node claims the stored value state `book.audit.seen`"), "{refusal}");

        assert_eq!(release.node.take_exits("ledger-apply"), [4, 4], "a refusal is not tried again");
        assert_eq!(release.await_rollout(), pods);
    }

    fn start_a_pod_while_kafka_is_away(&self) {
        let release = &self.release;
        self.kafka.freeze();
        let pods = [release.pod(0), release.replace(1)];
        let pass = |probe, pod: usize| passes(&pods[pod], probe, text(&pods[pod]["status"]["podIP"]).parse().unwrap());
        wait_until("the new pod to start", || pass("startupProbe", 1));
        assert_holds("both pods are alive, and the new one is not ready", Duration::from_secs(5), || {
            pass("livenessProbe", 0) && pass("livenessProbe", 1) && !pass("readinessProbe", 1)
        });
        self.kafka.thaw();
        release.await_rollout();
    }

    /// The steps of the operations guide.
    fn roll_back_to_the_old_version(&self) {
        let (release, node) = (&self.release, &self.release.node);
        let succeed = |command: &str| {
            wait_until(command, || node.execute("ledger-0", command).inspect_err(|error| eprintln!("{error}")).is_ok());
        };
        node.take_exits("ledger-");
        // The copy may exit, and take the command with it, before that has printed its answer.
        drop(node.execute("ledger-0", &format!("potok stop {SPEC}")));
        (0..2).for_each(|pod| wait_until("a copy to stop", || node.take_exits(&format!("ledger-{pod}")) == [0]));
        succeed(&format!("potok state drop {SPEC} book.audit --yes"));
        release.helm("rollback ledger 1").unwrap();
        release.await_rollout();
        assert!(release.runs(0, &self.old) && release.runs(1, &self.old));
        succeed(&format!("potok start {SPEC}"));
    }

    /// Those too.
    fn rename_the_state(&self) {
        let release = &self.release;
        release.deploy(&self.old, &self.old_spec(), "--set=replicas=0").unwrap();
        wait_until("the pods to go", || release.pod(0).is_null() && release.pod(1).is_null());
        release.cluster.file("rename.yaml", "apply: { before: [state rename SPEC book.ledger book.sums --yes] }");
        release.deploy(&self.old, &self.old_spec().replace(" ledger: ", " sums: "), "--values=rename.yaml").unwrap();
        release.await_rollout();
    }
}
