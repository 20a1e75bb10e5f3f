//! Containers whose ports are on loopback, and that do not outlive the tests.

use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use testcontainers::bollard::models::PortBinding;
use testcontainers::core::ExecCommand;
use testcontainers::runners::SyncRunner;
use testcontainers::{ContainerRequest, GenericImage, ImageExt};

use crate::wait::patience;
use crate::{ClosedPort, wait_until};

/// Another program can take a port between its choice and the container's start.
const ATTEMPTS: usize = 3;

/// The image that a variable names, or else `default`.
pub(crate) fn chosen_image(variable: &str, default: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| default.to_owned())
}

#[track_caller]
pub(crate) fn image(name: &str) -> GenericImage {
    let parts = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (name, tag) = parts.unwrap_or_else(|| panic!("the image {name:?} has no tag: write it as NAME:TAG"));
    GenericImage::new(name, tag)
}

pub(crate) struct Container {
    pub(crate) inner: testcontainers::Container<GenericImage>,
    /// Where each of its ports is published.
    pub(crate) addresses: Vec<SocketAddr>,
    undertaker: Option<Child>,
}

impl Container {
    /// Publishes `ports` at free addresses, and starts what `request` makes of the image and those addresses.
    pub(crate) fn start(
        image: GenericImage,
        ports: &[u16],
        request: impl Fn(GenericImage, &[SocketAddr]) -> ContainerRequest<GenericImage>,
    ) -> Self {
        let image = ports.iter().fold(image, |image, port| image.with_exposed_port((*port).into()));
        // Whoever sets this removes the containers by their label.
        let run = std::env::var("POTOK_TEST_RUN").ok();
        let attempt = || {
            let reserved: Vec<_> = ports.iter().map(|_| ClosedPort::reserve()).collect();
            let addresses: Vec<_> = reserved.into_iter().map(|port| port.address()).collect();
            let bindings: Vec<_> = ports.iter().zip(&addresses).map(binding).collect();
            request(image.clone(), &addresses)
                .with_label("potok-test", run.as_deref().unwrap_or_default())
                .with_startup_timeout(2 * patience())
                .with_host_config_modifier(move |host| {
                    // testcontainers would publish the ports on every interface.
                    host.publish_all_ports = Some(false);
                    host.port_bindings = Some(bindings.iter().cloned().collect());
                })
                .start()
                .map(|inner| (inner, addresses))
        };
        let (inner, addresses) =
            (1..ATTEMPTS).fold(attempt(), |so_far, _| so_far.or_else(|_| attempt())).unwrap_or_else(|error| {
                panic!("cannot start a container: {error}\nIs Docker running, or DOCKER_HOST set to Podman's socket?")
            });
        Self { undertaker: run.is_none().then(|| undertaker(inner.id())), inner, addresses }
    }

    /// Waits until `ready`, and shows the container's log if it ends first.
    #[track_caller]
    pub(crate) fn await_server(&self, what: &str, mut ready: impl FnMut() -> bool) {
        wait_until(what, || {
            if ready() {
                return true;
            }
            assert!(self.inner.is_running().unwrap(), "the container of {what} has ended:\n{}", self.log());
            // That question is costly, and the server needs the cores.
            std::thread::sleep(Duration::from_millis(200));
            false
        });
    }

    /// Runs a shell script inside, and tells whether it succeeded.
    pub(crate) fn run(&self, script: &str) -> bool {
        let script = format!("{{ {script}; }} && echo done");
        let mut outcome = self.inner.exec(ExecCommand::new(["/bin/sh", "-c", &script])).expect("the container runs");
        outcome.stdout_to_vec().unwrap().ends_with(b"done\n")
    }

    pub(crate) fn log(&self) -> String {
        let streams = [self.inner.stdout_to_vec(), self.inner.stderr_to_vec()].map(Result::unwrap_or_default);
        String::from_utf8_lossy(&streams.concat()).into_owned()
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        if let Some(undertaker) = &mut self.undertaker {
            let _ = undertaker.kill();
            let _ = undertaker.wait();
        }
    }
}

/// Removes a container that is never dropped, because it is shared or the tests are interrupted. The end of this process
/// closes the pipe that it waits on.
fn undertaker(container: &str) -> Child {
    Command::new("/bin/sh")
        .args(["-c", r#"read _; docker rm --force --volumes "$0" || podman rm --force --volumes "$0""#, container])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .expect("a shell starts")
}

fn binding((port, address): (&u16, &SocketAddr)) -> (String, Option<Vec<PortBinding>>) {
    let host = PortBinding { host_ip: Some(address.ip().to_string()), host_port: Some(address.port().to_string()) };
    (format!("{port}/tcp"), Some(vec![host]))
}
