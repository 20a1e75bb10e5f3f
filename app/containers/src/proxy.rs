//! A faulty network between a program and its broker.

use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};

use crate::port::Direction;
use crate::wait::patience;
use crate::wire::read_frame;
use crate::{ClosedPort, Kafka};

/// The API key of `EndTxn`, the request that commits or aborts.
const END_TRANSACTION: [u8; 2] = 26_i16.to_be_bytes();

/// A proxy on loopback. It puts its own address in the broker's replies, so its clients never go around it, and it
/// can stand in front of the shared cluster.
pub struct Proxy {
    address: SocketAddr,
    broker: SocketAddr,
    faults: Arc<Mutex<Faults>>,
}

#[derive(Default)]
struct Faults {
    disconnected: bool,
    clients: Vec<TcpStream>,
    commit_trap: Option<Sender<Vec<u8>>>,
}

impl Proxy {
    /// Starts a proxy on a free port.
    pub fn start(kafka: &Kafka) -> Self {
        Self::start_on(ClosedPort::reserve(), kafka)
    }

    /// Starts a proxy on a port that has so far been closed.
    pub fn start_on(port: ClosedPort, kafka: &Kafka) -> Self {
        assert_eq!(kafka.size(), 1, "a proxy stands in front of one broker");
        let (address, broker, faults) = (port.address(), kafka.address(), Arc::default());
        let shared = Arc::clone(&faults);
        port.relay(broker, move |from, to, direction| match direction {
            Direction::Requests => pass_requests(from, to, &shared),
            Direction::Replies => pass_replies(from, to, broker, address),
        });
        Self { address, broker, faults }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Closes every connection, and each new one until [`Self::reconnect`].
    pub fn disconnect(&self) {
        let mut faults = self.faults.lock().unwrap();
        faults.disconnected = true;
        for client in faults.clients.drain(..) {
            let _ = client.shutdown(Shutdown::Both);
        }
    }

    /// Undoes [`Self::disconnect`].
    pub fn reconnect(&self) {
        self.faults.lock().unwrap().disconnected = false;
    }

    /// Runs `cause`, and keeps the next commit from the broker. The connection that carried it falls silent.
    #[track_caller]
    pub fn hold_commit(&self, cause: impl FnOnce()) -> HeldCommit {
        let (trap, caught) = mpsc::channel();
        self.faults.lock().unwrap().commit_trap = Some(trap);
        cause();
        HeldCommit { request: caught.recv_timeout(patience()).expect("a commit is sent"), broker: self.broker }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.disconnect();
    }
}

/// A request to commit that the broker has not seen.
pub struct HeldCommit {
    request: Vec<u8>,
    broker: SocketAddr,
}

impl HeldCommit {
    /// Hands it to the broker, and tells whether it was accepted. Its sender never gets the reply.
    pub fn deliver(self) -> bool {
        let mut broker = TcpStream::connect(self.broker).unwrap();
        broker.set_read_timeout(Some(patience())).unwrap();
        broker.write_all(&self.request).unwrap();
        // The error code follows the length, the correlation id and the throttle time.
        read_frame(&broker).unwrap()[12..14] == [0, 0]
    }
}

fn pass_requests(mut client: &TcpStream, mut broker: &TcpStream, faults: &Mutex<Faults>) -> io::Result<()> {
    faults.lock().unwrap().clients.push(client.try_clone()?);
    while !faults.lock().unwrap().disconnected {
        let request = read_frame(client)?;
        let trap = faults.lock().unwrap().commit_trap.take_if(|_| is_commit(&request));
        if let Some(trap) = trap {
            let _ = trap.send(request);
            return io::copy(&mut client, &mut io::sink()).map(drop);
        }
        broker.write_all(&request)?;
    }
    Ok(())
}

fn is_commit(request: &[u8]) -> bool {
    let is_end = request[4..6] == END_TRANSACTION;
    assert!(!is_end || request[7] < 3, "the proxy knows the layout of EndTxn only up to version 2");
    is_end && request.ends_with(&[1])
}

fn pass_replies(from: &TcpStream, mut to: &TcpStream, broker: SocketAddr, proxy: SocketAddr) -> io::Result<()> {
    // Every reply that names a broker has its host's text directly before its port, so none needs parsing.
    let [real, own] = [broker, proxy]
        .map(|address| [address.ip().to_string().as_bytes(), &i32::from(address.port()).to_be_bytes()].concat());
    loop {
        let mut reply = read_frame(from)?;
        while let Some(start) = reply.windows(real.len()).position(|window| window == real) {
            reply[start..][..own.len()].copy_from_slice(&own);
        }
        to.write_all(&reply)?;
    }
}
