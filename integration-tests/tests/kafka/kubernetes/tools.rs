//! The programs that these tests call.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use potok_integration_tests::{program, repository, unique_name};
use ureq::Agent;

/// What a command printed: its output if it succeeded, and otherwise its errors too.
pub(super) fn attempt(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() { Ok(printed.trim().to_owned()) } else { Err(printed + &errors) }
}

#[track_caller]
pub(super) fn run(command: &mut Command) -> String {
    attempt(command).unwrap_or_else(|printed| panic!("{command:?} failed:\n{printed}"))
}

pub(super) fn podman<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let engine = std::env::var("DOCKER_HOST").unwrap_or_default();
    assert!(engine.contains("podman"), "this test needs Podman, and the servers' containers are in {engine:?}");
    let mut command = Command::new("podman");
    command.args(arguments);
    command
}

/// A program from conda-forge, whose package is given as `NAME=VERSION`.
pub(super) fn installed(package: &str, name: &str) -> PathBuf {
    PathBuf::from(run(Command::new(repository().join("scripts/conda")).arg(package))).join(name)
}

/// A container's address in Podman's network.
pub(super) fn address_of(container: &str) -> String {
    run(&mut podman(["inspect", "--format", "{{.NetworkSettings.IPAddress}}", container]))
}

/// An image that lasts for one test.
pub(super) struct Image {
    pub(super) tag: String,
}

impl Image {
    pub(super) const REPOSITORY: &str = "localhost/potok";

    /// One that is yet to be built.
    pub(super) fn named(name: &str) -> Self {
        Self { tag: format!("{name}-{}", unique_name()) }
    }

    /// What the repository's Dockerfile makes of one of the workspace's programs.
    pub(super) fn of(name: &str) -> Self {
        let image = Self::named(name);
        run(Command::new(repository().join("integration-tests/image/product")).arg(program(name)).arg(image.name()));
        image
    }

    pub(super) fn name(&self) -> String {
        format!("{}:{}", Self::REPOSITORY, self.tag)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let _ = attempt(&mut podman(["rmi", "--force", &self.name()]));
    }
}

/// The body at a URL, unless the request fails or is refused.
pub(super) fn get(url: &str, token: &str) -> Option<String> {
    let client = Agent::config_builder().proxy(None).timeout_global(Some(Duration::from_secs(30))).build().new_agent();
    let request = client.get(url);
    let request = if token.is_empty() { request } else { request.header("Authorization", format!("Bearer {token}")) };
    request.call().ok()?.into_body().read_to_string().ok()
}
