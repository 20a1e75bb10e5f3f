//! The chart with a companion.

use std::fs;
use std::path::Path;
use std::process::Command;

use potok_integration_tests::{repository, wait_until};

use super::release::{Release, ledger_spec};
use super::tools::{Image, podman, run};
use crate::fixtures::Ledger;

#[test]
#[ignore = "takes minutes, and needs Kubernetes"]
fn the_spring_ledger_runs_within_its_part_of_the_memory() {
    let (worker, image) = (Image::of("potok"), Image::named("spring"));
    let jar = run(&mut Command::new(repository().join("connectors/java/build")));
    // The servers' image has Java and a shell.
    let base = std::env::var("POTOK_TEST_KAFKA_IMAGE").unwrap();
    run(podman(["build", "--pull=never", "--network=none", "--tag", &image.name(), "--file"])
        .args([&repository().join("connectors/java/Dockerfile"), Path::new(&jar).parent().unwrap()])
        .args([format!("--build-arg=POTOK_IMAGE={}", worker.name()), format!("--build-arg=BASE_IMAGE={base}")]));

    let kafka = Release::start_kafka();
    let ledger = Ledger::with_payments(&kafka, 5_000);
    let release = Release::prepare(&kafka);
    release
        .cluster
        .file("spring.yaml", &fs::read_to_string(repository().join("helm/examples/spring-ledger.yaml")).unwrap());
    release
        .deploy(&image, &ledger_spec(&ledger.pipeline.name), "--values=spring.yaml --set=replicas=1 --wait")
        .unwrap();
    ledger.await_output();
    let log = release.node.log("ledger-0");
    assert!(log.contains("Picked up JAVA_TOOL_OPTIONS: -Xmx307m"), "{log}");

    release.helm("uninstall ledger").unwrap();
    wait_until("the pod to go", || release.pod(0).is_null());
    assert_eq!(release.node.take_exits("ledger-0"), [0]);
}
