//! A pod's container under Podman, with what a kubelet would take from the API server.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::Value;

use super::api::{Api, items, text};
use super::tools::{get, podman};

/// Where pods run.
pub(super) struct Host {
    pub(super) api: Api,
    pub(super) folder: PathBuf,
    /// The servers that pods can reach, as `NAME:ADDRESS`.
    pub(super) names: Vec<String>,
    /// Begins the names of its containers and volumes.
    pub(super) prefix: String,
}

impl Host {
    pub(super) fn container(&self, pod: &str) -> String {
        format!("{}-{pod}", self.prefix)
    }

    /// Starts the pod's one container. The child ends with its exit status.
    pub(super) fn start(&self, pod: &Value, address: Ipv4Addr) -> Child {
        let (name, spec) = (text(&pod["metadata"]["name"]), &pod["spec"]);
        let [container] = items(&spec["containers"]) else { panic!("{name} has several containers") };
        let (user, security) = (&spec["securityContext"], &container["securityContext"]);
        let mut flags = vec![
            format!("--name={}", self.container(name)),
            format!("--label=potok-test={}", std::env::var("POTOK_TEST_RUN").unwrap_or_default()),
            format!("--hostname={name}"),
            format!("--ip={address}"),
            format!("--user={}:{}", user["runAsUser"], user["runAsGroup"]),
            format!("--read-only={}", security["readOnlyRootFilesystem"]),
            format!("--security-opt=no-new-privileges={}", security["allowPrivilegeEscalation"] == false),
            format!("--memory={}", text(&container["resources"]["limits"]["memory"]).trim_end_matches('i')),
        ];
        flags.extend(items(&security["capabilities"]["drop"]).iter().map(|name| format!("--cap-drop={}", text(name))));
        flags.extend(self.names.iter().map(|name| format!("--add-host={name}")));
        for variable in items(&container["env"]) {
            let from = &variable["valueFrom"];
            let value = match (variable["value"].as_str(), from["fieldRef"]["fieldPath"].as_str()) {
                (Some(value), _) => value.to_owned(),
                (_, Some("metadata.name")) => name.to_owned(),
                (_, Some("status.podIP")) => address.to_string(),
                _ => self.api.secret(text(&from["secretKeyRef"]["name"]), text(&from["secretKeyRef"]["key"])),
            };
            flags.push(format!("--env={}={value}", text(&variable["name"])));
        }
        for mount in items(&container["volumeMounts"]) {
            let volume = items(&spec["volumes"]).iter().find(|volume| volume["name"] == mount["name"]).unwrap();
            let path = text(&mount["mountPath"]);
            flags.push(if let Some(claim) = volume["persistentVolumeClaim"]["claimName"].as_str() {
                format!("--volume={}:{path}", self.container(claim))
            } else if volume["emptyDir"].is_object() {
                format!("--tmpfs={path}:mode=1777")
            } else {
                let folder = self.folder.join(text(&pod["metadata"]["uid"])).join(text(&mount["name"]));
                self.project(&volume["projected"], &folder);
                format!("--volume={}:{path}:ro", folder.display())
            });
        }
        let log = File::options().create(true).append(true).open(self.folder.join(format!("{name}.log"))).unwrap();
        podman(["run", "--rm", "--pull=never", "--read-only-tmpfs=false", "--http-proxy=false", "--log-driver=none"])
            .args(flags)
            .arg(text(&container["image"]))
            .args(items(&container["args"]).iter().map(text))
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap()
    }

    /// Writes a projected volume's files. As under a kubelet, those of a ConfigMap that has been deleted stay.
    fn project(&self, volume: &Value, folder: &Path) {
        let write = |path: &str, content: &str| {
            fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
            fs::write(folder.join(path), content).unwrap();
        };
        for source in volume["sources"].as_array().expect("a projected volume") {
            let (secret, map) = (&source["secret"], &source["configMap"]);
            for item in items(&secret["items"]) {
                write(text(&item["path"]), &self.api.secret(text(&secret["name"]), text(&item["key"])));
            }
            let stored = map["name"].as_str().map(|name| self.api.get(&format!("configmaps/{name}")));
            for (key, content) in stored.iter().filter_map(|stored| stored["data"].as_object()).flatten() {
                let item = items(&map["items"]).iter().find(|item| item["key"] == **key);
                write(item.map_or(key, |item| text(&item["path"])), text(content));
            }
        }
    }
}

/// Whether a running pod passes one of its probes now.
pub(super) fn passes(pod: &Value, probe: &str, address: Ipv4Addr) -> bool {
    let container = &pod["spec"]["containers"][0];
    let request = &container[probe]["httpGet"];
    let port = items(&container["ports"]).iter().find(|port| port["name"] == request["port"]).unwrap();
    get(&format!("http://{address}:{}{}", port["containerPort"], text(&request["path"])), "").is_some()
}
