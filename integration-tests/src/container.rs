//! Containers of the servers' image.

use std::net::SocketAddr;

use testcontainers::bollard::models::PortBinding;
use testcontainers::core::WaitFor;
use testcontainers::runners::SyncRunner;
use testcontainers::{Container, GenericImage, ImageExt};

use crate::wait::patience;

/// Options that make a short-lived JVM start fast and leave the cores to the program under test.
pub(crate) const JAVA: &str = "java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1";

/// Runs `script` in a new container until it prints `ready`. Each address is served by the same port inside.
///
/// A container that is never dropped is removed, by its label, by `integration-tests/with-containers`.
pub(crate) fn start(script: &str, addresses: &[SocketAddr], ready: &str) -> Container<GenericImage> {
    let image = setting("POTOK_TEST_IMAGE");
    let (name, tag) = image.rsplit_once(':').expect("the image's name has a tag");
    let mut image = GenericImage::new(name, tag).with_wait_for(WaitFor::message_on_stdout(ready));
    for address in addresses {
        image = image.with_exposed_port(address.port().into());
    }
    let addresses = addresses.to_vec();
    image
        .with_cmd(["/bin/sh", "-ec", &format!("exec 2>&1\n{script}")])
        .with_label("potok-test", setting("POTOK_TEST_RUN"))
        .with_startup_timeout(2 * patience())
        .with_host_config_modifier(move |host| {
            // testcontainers would publish the ports on every interface.
            host.publish_all_ports = Some(false);
            host.port_bindings = Some(addresses.iter().map(binding).collect());
        })
        .start()
        .expect("the container starts")
}

fn binding(address: &SocketAddr) -> (String, Option<Vec<PortBinding>>) {
    let host = PortBinding { host_ip: Some(address.ip().to_string()), host_port: Some(address.port().to_string()) };
    (format!("{}/tcp", address.port()), Some(vec![host]))
}

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: start these tests with integration-tests/run"))
}
