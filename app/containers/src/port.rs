//! Ports on loopback.

use std::io;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

use rustix::net::{self, AddressFamily, SocketFlags, SocketType};

/// A loopback port that refuses connections, and that nobody else can take.
pub struct ClosedPort(TcpListener);

impl ClosedPort {
    /// Takes a free port.
    pub fn reserve() -> Self {
        let socket = net::socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None).unwrap();
        net::bind(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, 0))).unwrap();
        Self(socket.into())
    }

    /// The port's address.
    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    /// Opens the port, and passes every connection on to `server`.
    pub fn forward_to(self, server: SocketAddr) {
        self.relay(server, |mut from, mut to, _| io::copy(&mut from, &mut to).map(drop));
    }

    /// Opens the port for the rest of the process's life. Each direction of each connection is served by
    /// `pass(from, to, direction)`, on a thread of its own.
    pub(crate) fn relay<F>(self, server: SocketAddr, pass: F)
    where
        F: Fn(&TcpStream, &TcpStream, Direction) -> io::Result<()> + Clone + Send + 'static,
    {
        net::listen(&self.0, 128).unwrap();
        thread::spawn(move || {
            for client in self.0.incoming().flatten() {
                let Ok(server) = TcpStream::connect(server) else { continue };
                for (from, to, direction) in
                    [(&client, &server, Direction::Requests), (&server, &client, Direction::Replies)]
                {
                    let (from, to, pass) = (from.try_clone().unwrap(), to.try_clone().unwrap(), pass.clone());
                    thread::spawn(move || {
                        let _ = to.set_nodelay(true).and_then(|()| pass(&from, &to, direction));
                        let _ = to.shutdown(Shutdown::Both);
                    });
                }
            }
        });
    }
}

/// One half of a relayed connection.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Requests,
    Replies,
}
