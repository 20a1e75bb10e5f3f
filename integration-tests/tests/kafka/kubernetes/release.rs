//! The ledger as a release of the chart, on a Kafka that asks for SCRAM over TLS.

use std::fs;

use potok_integration_tests::{Kafka, Login, repository, wait_for, wait_until};
use serde_json::{Value, json};

use super::api::{Api, text};
use super::cluster::Cluster;
use super::node::Node;
use super::tools::{Image, attempt, get};

/// The release's default name in Kafka.
pub(super) const PIPELINE: &str = "shop_ledger";

const LEDGER: &str = "# A comment, so that a line's number shows whether the text was kept.
partitions: 4
streams:
  payments: { topic: TEST-payments, format: avro, schema: avro/payment.avsc, key: account, managed: false }
  balances: { topic: TEST-balances, format: avro, schema: balance.avsc }
computations:
  book:
    nodes:
      ledger: { function: ledger, input: payments }
";

/// The ledger's spec, on topics whose names begin with a test's.
pub(super) fn ledger_spec(test: &str) -> String {
    LEDGER.replace("TEST", test)
}

/// The release `ledger`. Its values are those of `helm/examples/secured.yaml`, and a spec.
pub(super) struct Release {
    pub(super) node: Node,
    pub(super) api: Api,
    pub(super) cluster: Cluster,
}

impl Release {
    pub(super) fn start_kafka() -> Kafka {
        Kafka::options().tls().logins_from_containers().start()
    }

    /// Starts a cluster, and makes the Secrets and the ConfigMap that the values name.
    pub(super) fn prepare(kafka: &Kafka) -> Self {
        let cluster = Cluster::start();
        let (node, api) = (Node::start(&cluster, kafka), cluster.api.clone());
        let authority = fs::read_to_string(kafka.certificates().authority()).unwrap();
        api.create_secret("kafka-ca", &[("ca.crt", &authority)]);
        api.create_secret("kafka-login", &[("username", Kafka::USER), ("password", Kafka::PASSWORD)]);
        let url = "http://registry:8080/apis/ccompat/v6";
        api.create_secret("registry-login", &[("url", url), ("username", "ann"), ("password", "not-checked")]);
        let [payment, balance] = ["payment", "balance"]
            .map(|name| fs::read_to_string(repository().join(format!("schemas/examples/{name}.avsc"))).unwrap());
        api.create("configmaps", json!({ "metadata": { "name": "schemas" }, "data": { "balance.avsc": balance } }));
        let values = json!({
            "kafka": { "bootstrap": kafka.bootstrap_for(Login::Scram512) },
            "image": { "repository": Image::REPOSITORY },
            "files": { "avro/payment.avsc": payment },
            "filesFrom": ["schemas"],
            "minReadySeconds": 0,
        });
        cluster.file("values.json", &values.to_string());
        Self { node, api, cluster }
    }

    /// Runs a Helm command, whose words have no spaces in them.
    pub(super) fn helm(&self, arguments: &str) -> Result<String, String> {
        eprintln!("helm {arguments}");
        attempt(self.cluster.helm().args(arguments.split_whitespace()))
    }

    /// Installs or upgrades.
    pub(super) fn deploy(&self, image: &Image, spec: &str, flags: &str) -> Result<String, String> {
        eprintln!("helm upgrade --install {flags}, with {}", image.tag);
        self.cluster.file("spec.yaml", spec);
        let mut helm = self.cluster.helm();
        helm.args(["upgrade", "--install", "ledger"]).arg(repository().join("helm")).args(flags.split_whitespace());
        helm.arg("--values").arg(repository().join("helm/examples/secured.yaml"));
        helm.args(["--values=values.json", "--set-file=pipeline=spec.yaml", &format!("--set=image.tag={}", image.tag)]);
        attempt(&mut helm)
    }

    pub(super) fn pod(&self, number: usize) -> Value {
        self.api.get(&format!("pods/ledger-{number}"))
    }

    pub(super) fn runs(&self, number: usize, image: &Image) -> bool {
        self.pod(number)["spec"]["containers"][0]["image"] == image.name()
    }

    /// Waits until both pods are of the newest revision, and ready. Gives their ids.
    #[track_caller]
    pub(super) fn await_rollout(&self) -> [Value; 2] {
        wait_until("the rollout", || {
            let set = self.api.get("statefulsets/ledger");
            let status = &set["status"];
            status["observedGeneration"] == set["metadata"]["generation"]
                && status["currentRevision"] == status["updateRevision"]
                && status["readyReplicas"] == 2
        });
        [0, 1].map(|number| self.pod(number)["metadata"]["uid"].take())
    }

    pub(super) fn token(&self) -> String {
        self.api.secret("ledger-api", "token")
    }

    /// What a pod's API answers.
    pub(super) fn ask(&self, number: usize, path: &str, token: &str) -> Option<Value> {
        let url = format!("http://{}:9464/api/v1/{path}", self.pod(number)["status"]["podIP"].as_str()?);
        serde_json::from_str(&get(&url, token)?).ok()
    }

    /// Waits until a pod runs tasks.
    #[track_caller]
    pub(super) fn await_tasks(&self, number: usize) {
        wait_until(&format!("ledger-{number} to run tasks"), || {
            let address = self.pod(number)["status"]["podIP"].take();
            let metrics = address.as_str().and_then(|address| get(&format!("http://{address}:9464/metrics"), ""));
            let is_running = |line: &str| line.starts_with("potok_task_phase{") && line.contains("\"running\"");
            metrics.is_some_and(|metrics| metrics.lines().any(is_running))
        });
    }

    /// Deletes a pod, and gives the one that takes its place once that has an address.
    pub(super) fn replace(&self, number: usize) -> Value {
        let old = self.pod(number);
        self.api.delete(&format!("pods/{}", text(&old["metadata"]["name"])));
        let is_new =
            |pod: &Value| pod["metadata"]["uid"] != old["metadata"]["uid"] && pod["status"]["podIP"].is_string();
        wait_for("a new pod", || Some(self.pod(number)).filter(is_new))
    }

    /// Uninstalls, and checks that only the volumes, the pods of `helm test` and what the test made are left.
    #[track_caller]
    pub(super) fn uninstall(&self) {
        self.helm("uninstall ledger").unwrap();
        wait_until("the pods to go", || self.api.names("pods") == ["ledger-plan", "ledger-status"]);
        let left = ["statefulsets", "jobs", "services", "configmaps", "secrets", "persistentvolumeclaims"];
        let expected = "schemas kafka-ca kafka-login registry-login state-ledger-0 state-ledger-1";
        // Helm compares a rollback with the revision before it even if that was refused, and so loses sight of one spec.
        let (specs, left): (Vec<_>, Vec<_>) = left
            .map(|kind| self.api.names(kind))
            .concat()
            .into_iter()
            .partition(|name| name.starts_with("ledger-spec-"));
        assert!(specs.len() <= 1, "{specs:?}");
        assert_eq!(left.join(" "), expected);
    }
}
