//! Kubernetes' control plane on loopback: etcd, the API server and the controllers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use potok_integration_tests::{Certificates, ClosedPort, Process, unique_name, wait_until};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::api::{Api, NAMESPACE};
use super::tools::installed;

const KUBERNETES: &str = "kubernetes-server=1.34.3";
const CONTROLLERS: &str = "statefulset,job,disruption,garbagecollector,serviceaccount,pvc-protection";

/// Its namespace enforces the restricted pod standard.
pub(super) struct Cluster {
    pub(super) api: Api,
    pub(super) certificates: Certificates,
    servers: Vec<Process>,
    folder: TempDir,
}

impl Cluster {
    pub(super) fn start() -> Self {
        let (folder, certificates, token) = (TempDir::new().unwrap(), Certificates::generate(), unique_name());
        let [etcd, peers, server] = [(); 3].map(|()| ClosedPort::reserve()).map(|port| port.address());
        let api = Api::new(server, &token, &certificates.authority());
        let (key, certificate) = certificates.issue("kubernetes");
        let mut cluster = Self { api, certificates, servers: Vec::new(), folder };
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{ "name": "test", "cluster": {
                "server": format!("https://{server}"), "certificate-authority": cluster.certificates.authority(),
            } }],
            "users": [{ "name": "test", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test", "namespace": NAMESPACE } }],
        });
        cluster.file("kubeconfig", &config.to_string());
        cluster.file("tokens", &format!("{token},admin,1,system:masters\n"));
        fs::copy(key, cluster.path().join("key")).unwrap();
        fs::copy(certificate, cluster.path().join("certificate")).unwrap();

        let flags = format!(
            "--data-dir=data --listen-client-urls=http://{etcd} --advertise-client-urls=http://{etcd}
             --listen-peer-urls=http://{peers} --initial-advertise-peer-urls=http://{peers}
             --initial-cluster=default=http://{peers}"
        );
        cluster.serve("etcd=3.4.16", "etcd", &flags);
        let flags = format!(
            "--etcd-servers=http://{etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={}
             --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24
             --tls-cert-file=certificate --tls-private-key-file=key --token-auth-file=tokens --authorization-mode=RBAC
             --service-account-issuer=test --service-account-key-file=certificate --service-account-signing-key-file=key
             --kubelet-preferred-address-types=InternalIP",
            server.port(),
        );
        cluster.serve(KUBERNETES, "kube-apiserver", &flags);
        cluster.await_path("/readyz");
        let flags = format!("--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false --controllers={CONTROLLERS}");
        cluster.serve(KUBERNETES, "kube-controller-manager", &flags);

        let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted" });
        cluster.api.create("/api/v1/namespaces", json!({ "metadata": { "name": NAMESPACE, "labels": labels } }));
        cluster.await_path("serviceaccounts/default");
        let plain = json!({ "metadata": { "name": "a" }, "spec": { "containers": [{ "name": "a", "image": "a" }] } });
        let (status, answer) = cluster.api.call("POST", "pods", &plain);
        assert!(status == 403 && answer.to_string().contains("violates PodSecurity"), "{answer}");
        cluster
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn file(&self, name: &str, content: &str) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// Helm, which knows of no other cluster. Its paths start in the cluster's folder.
    pub(super) fn helm(&self) -> Command {
        let package = std::env::var("POTOK_TEST_HELM").unwrap_or_else(|_| "kubernetes-helm=4.2.0".to_owned());
        let mut helm = self.command(&package, "helm");
        helm.env("HOME", self.path()).arg("--kubeconfig=kubeconfig");
        helm
    }

    fn command(&self, package: &str, name: &str) -> Command {
        let mut command = Command::new(installed(package, name));
        command.env_clear().current_dir(self.path());
        command
    }

    fn serve(&mut self, package: &str, name: &str, flags: &str) {
        let mut command = self.command(package, name);
        command.args(flags.split_whitespace());
        self.servers.insert(0, Process::start(command, self.path().join(format!("{name}.log"))));
    }

    fn await_path(&mut self, path: &str) {
        wait_until(path, || {
            for server in &mut self.servers {
                assert!(server.is_running(), "a server has ended:\n{}", server.log());
            }
            self.api.call("GET", path, &Value::Null).0 == 200
        });
    }
}
