//! Stands in for the scheduler and a kubelet: it runs the namespace's pods, and reports on them to the API server.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use potok_integration_tests::{Kafka, Registry, unique_name};
use serde_json::{Value, json};

use super::api::text;
use super::cluster::Cluster;
use super::pod::{Host, passes};
use super::tools::{address_of, attempt, podman};
use crate::fixtures::acceptor;

const RESTART_PAUSE: Duration = Duration::from_secs(3);

/// Its pods reach Kafka as `broker`, and the registry as `registry`.
pub(super) struct Node {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    host: Host,
    /// Each container that has ended, with its pod's name and its exit status.
    exits: Mutex<Vec<(String, i32)>>,
    holding: AtomicBool,
    closing: AtomicBool,
}

/// A pod that has been taken on.
struct Seat {
    address: Ipv4Addr,
    container: Option<Child>,
    last_exit: Option<(i32, Instant)>,
    ready: bool,
    reported: Value,
}

impl Node {
    pub(super) fn start(cluster: &Cluster, kafka: &Kafka) -> Self {
        let [broker, registry] = [kafka.container_id(), Registry::shared().container_id()].map(address_of);
        let names = vec![format!("broker:{broker}"), format!("registry:{registry}")];
        let host = Host { api: cluster.api.clone(), folder: cluster.path().join("pods"), names, prefix: unique_name() };
        fs::create_dir(&host.folder).unwrap();
        let shared = Arc::new(Shared { host, exits: Mutex::default(), holding: false.into(), closing: false.into() });

        let (tls, listener) = (acceptor(&cluster.certificates, "node"), TcpListener::bind("127.0.0.1:0").unwrap());
        let status = json!({
            "addresses": [{ "type": "InternalIP", "address": "127.0.0.1" }],
            "daemonEndpoints": { "kubeletEndpoint": { "Port": listener.local_addr().unwrap().port() } },
        });
        cluster.api.create("/api/v1/nodes", json!({ "metadata": { "name": "podman" }, "status": status }));
        let logs = shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().flat_map(|client| tls.accept(client)) {
                drop(logs.serve_log(client));
            }
        });

        // Podman's network is a /16, which it fills from the bottom.
        let [a, b, ..] = broker.parse::<Ipv4Addr>().unwrap().octets();
        let (block, node) = (fastrand::u8(200..255), shared.clone());
        let thread = thread::spawn(move || node.run((1..).map(|number| Ipv4Addr::new(a, b, block, number))));
        Self { shared, thread: Some(thread) }
    }

    /// While this holds, no pod becomes ready, so that a rollout stays where it is.
    pub(super) fn hold_readiness(&self, hold: bool) {
        self.shared.holding.store(hold, Ordering::SeqCst);
    }

    /// The exit statuses, since the last call, of the containers of pods whose names begin like this.
    pub(super) fn take_exits(&self, pod: &str) -> Vec<i32> {
        let mut exits = self.shared.exits.lock().unwrap();
        exits.extract_if(.., |(name, _)| name.starts_with(pod)).map(|(_, status)| status).collect()
    }

    /// As `kubectl exec`.
    pub(super) fn execute(&self, pod: &str, command: &str) -> Result<String, String> {
        attempt(podman(["exec", &self.shared.host.container(pod)]).args(command.split(' ')))
    }

    /// The log of every container that a pod of this name has had.
    pub(super) fn log(&self, pod: &str) -> String {
        self.shared.log(pod)
    }
}

impl Shared {
    fn run(&self, mut addresses: impl Iterator<Item = Ipv4Addr>) {
        let mut seats = BTreeMap::new();
        while !self.closing.load(Ordering::SeqCst) {
            for pod in self.host.api.list("pods") {
                if pod["spec"]["nodeName"].is_null() {
                    let name = text(&pod["metadata"]["name"]);
                    let binding = json!({ "metadata": { "name": name }, "target": { "name": "podman" } });
                    self.host.api.call("POST", &format!("pods/{name}/binding"), &binding);
                    continue;
                }
                let seat = seats.entry(text(&pod["metadata"]["uid"]).to_owned()).or_insert_with(|| Seat {
                    address: addresses.next().unwrap(),
                    container: None,
                    last_exit: None,
                    ready: false,
                    reported: Value::Null,
                });
                self.tend(&pod, seat);
            }
            thread::sleep(Duration::from_millis(300));
        }
    }

    fn tend(&self, pod: &Value, seat: &mut Seat) {
        let (metadata, api) = (&pod["metadata"], &self.host.api);
        let (name, deleted) = (text(&metadata["name"]), metadata["deletionTimestamp"].is_string());
        let restarts = pod["spec"]["restartPolicy"] == "Always" && !deleted;
        if let Some(container) = &mut seat.container {
            if deleted {
                let grace = metadata["deletionGracePeriodSeconds"].to_string();
                drop(attempt(&mut podman(["stop", "--time", &grace, &self.host.container(name)])));
            }
            if let Some(status) = container.try_wait().unwrap().map(|status| status.code().unwrap_or(-1)) {
                self.exits.lock().unwrap().push((name.to_owned(), status));
                (seat.container, seat.last_exit) = (None, Some((status, Instant::now())));
            }
        } else if !deleted && seat.last_exit.is_none_or(|(_, at)| restarts && at.elapsed() > RESTART_PAUSE) {
            seat.container = Some(self.host.start(pod, seat.address));
        }
        let may_be_ready = restarts && (seat.ready || !self.holding.load(Ordering::SeqCst));
        seat.ready = may_be_ready && seat.container.is_some() && passes(pod, "readinessProbe", seat.address);

        let (phase, state) = match (&seat.container, seat.last_exit) {
            (None, Some((status, _))) if !restarts => {
                (if status == 0 { "Succeeded" } else { "Failed" }, json!({ "terminated": { "exitCode": status } }))
            }
            _ => ("Running", json!({ "running": {} })),
        };
        let (ready, since) = (if seat.ready { "True" } else { "False" }, &metadata["creationTimestamp"]);
        let container = &pod["spec"]["containers"][0];
        let status = json!({ "metadata": { "uid": metadata["uid"] }, "status": {
            "phase": phase,
            "podIP": seat.address,
            "conditions": [{ "type": "Ready", "status": ready, "lastTransitionTime": since }],
            "containerStatuses": [{ "name": container["name"], "ready": seat.ready, "state": state }],
        } });
        if status != seat.reported && api.call("PATCH", &format!("pods/{name}/status"), &status).0 == 200 {
            seat.reported = status;
        }
        if deleted && seat.container.is_none() {
            let options = json!({ "gracePeriodSeconds": 0, "preconditions": { "uid": metadata["uid"] } });
            api.call("DELETE", &format!("pods/{name}"), &options);
        }
    }

    fn log(&self, pod: &str) -> String {
        fs::read_to_string(self.host.folder.join(format!("{pod}.log"))).unwrap_or_default()
    }

    /// Answers the API server's `GET /containerLogs/NAMESPACE/POD/CONTAINER`.
    fn serve_log(&self, mut client: impl io::Read + Write) -> io::Result<()> {
        let head: Vec<_> =
            BufReader::new(&mut client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let log = self.log(head.first().and_then(|line| line.split('/').nth(3)).unwrap_or_default());
        write!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{log}", log.len())
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::SeqCst);
        drop(self.thread.take().map(JoinHandle::join));
        let Host { prefix, folder, .. } = &self.shared.host;
        for (list, remove) in [("ps --all", "rm --time=0"), ("volume ls", "volume rm")] {
            let found = attempt(podman(list.split(' ')).args(["--quiet", &format!("--filter=name={prefix}")]));
            drop(attempt(podman(remove.split(' ')).arg("--force").args(found.unwrap_or_default().lines())));
        }
        if thread::panicking() {
            for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
                fs::read_to_string(&path).iter().for_each(|log| eprintln!("--- {}\n{log}", path.display()));
            }
        }
    }
}
