//! `compose.yaml`, with images that are made here in place of those that it would pull or compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use potok_integration_tests::{ClosedPort, repository, unique_name, wait_for};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::api::text;
use super::tools::{Image, attempt, get, installed, run};

/// What `apache/kafka` does at its start, once it has made properties of its `KAFKA_*` variables.
const BROKER: &str = r#"echo "$$PROPERTIES" >/tmp/properties
set -- java -Xmx512m -XX:TieredStopAtLevel=1 -cp '/opt/kafka/libs/*'
"$$@" kafka.tools.StorageTool format -t AAAAAAAAAAAAAAAAAAAABA -c /tmp/properties && exec "$$@" kafka.Kafka /tmp/properties"#;

struct Project {
    name: String,
    folder: TempDir,
}

impl Project {
    fn compose(&self, file: &Path, arguments: &str) -> Command {
        let mut command = Command::new(installed("docker-compose=5.5.1", "docker-compose"));
        command.args(["--project-name", &self.name, "--file"]).arg(file).args(arguments.split(' '));
        command
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("compose.json")
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:#?}", attempt(&mut self.compose(&self.file(), "logs --tail=30")));
        }
        drop(attempt(&mut self.compose(&self.file(), "down --timeout=0")));
    }
}

#[test]
#[ignore = "needs Compose"]
fn compose_runs_the_ledger() {
    let image = Image::of("potok-examples");
    let project = Project { name: unique_name(), folder: TempDir::new().unwrap() };
    let given = run(&mut project.compose(&repository().join("compose.yaml"), "config --format=json"));
    let mut file: Value = serde_json::from_str(&given).unwrap();
    let services = &mut file["services"];
    for (name, service) in services.as_object_mut().unwrap() {
        let is_built = service.as_object_mut().unwrap().remove("build").is_some();
        let variable = format!("POTOK_TEST_{}_IMAGE", name.to_uppercase());
        service["image"] = json!(if is_built { image.name() } else { std::env::var(variable).unwrap() });
        for port in service.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten() {
            assert_eq!(port["host_ip"], "127.0.0.1");
            port["published"] = json!(ClosedPort::reserve().address().port().to_string());
        }
    }
    let property = |(name, value): (&String, &Value)| {
        format!("{}={}\n", name.trim_start_matches("KAFKA_").to_lowercase().replace('_', "."), text(value))
    };
    let properties: String = services["kafka"]["environment"].as_object().unwrap().iter().map(property).collect();
    services["kafka"]["environment"] = json!({ "PROPERTIES": properties });
    services["kafka"]["entrypoint"] = json!(["/bin/sh", "-c", BROKER]);
    fs::write(project.file(), file.to_string()).unwrap();

    run(&mut project.compose(&project.file(), "up --detach --pull=never"));
    let ledger = &file["services"]["ledger"];
    let (port, token) = (text(&ledger["ports"][0]["published"]), text(&ledger["environment"]["POTOK_HTTP_TOKEN"]));
    let ask = |path: &str| get(&format!("http://127.0.0.1:{port}/{path}"), token);
    wait_for("a healthy ledger", || ask("api/v1/status").filter(|status| status.contains("\"healthy\"")));

    let payments = project.folder.path().join("payments");
    fs::write(&payments, r#"{"id": 1, "account": "ann", "amount": 70, "at": "2024-01-02T03:04:05Z"}"#).unwrap();
    let mut produce = project.compose(&project.file(), "exec -T ledger potok produce ledger.yaml payments");
    run(produce.stdin(fs::File::open(payments).unwrap()));
    let state = wait_for("ann's state", || ask("api/v1/state?key=ann").filter(|state| state.contains("balance")));
    assert!(state.contains("70"), "{state}");
}
