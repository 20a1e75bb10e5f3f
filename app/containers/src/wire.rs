//! The few requests that rdkafka's safe API lacks, in versions that have no tagged fields.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};

use crate::kafka::ATTEMPT;

/// Kafka's API keys. Each is used in version 1.
#[derive(Clone, Copy)]
pub(crate) enum Api {
    FindCoordinator = 10,
    Versions = 18,
    DescribeAcls = 29,
    CreateAcls = 30,
    DeleteAcls = 31,
}

pub(crate) struct Request(Vec<u8>);

impl Request {
    pub(crate) fn new(api: Api) -> Self {
        let (version, correlation_id) = (1, 0);
        Self(Vec::new()).short(api as i16).short(version).int(correlation_id).text("potok-containers")
    }

    pub(crate) fn byte(self, value: u8) -> Self {
        self.put(&[value])
    }

    pub(crate) fn int(self, value: i32) -> Self {
        self.put(&value.to_be_bytes())
    }

    pub(crate) fn text(self, text: &str) -> Self {
        self.short(text.len().try_into().expect("a name is shorter than 32 KiB")).put(text.as_bytes())
    }

    fn short(self, value: i16) -> Self {
        self.put(&value.to_be_bytes())
    }

    fn put(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub(crate) fn send(&self, broker: SocketAddr) -> io::Result<Reply> {
        let mut broker = TcpStream::connect_timeout(&broker, ATTEMPT)?;
        broker.set_read_timeout(Some(ATTEMPT))?;
        broker.write_all(&[&(self.0.len() as u32).to_be_bytes()[..], &self.0].concat())?;
        // The length, the correlation id and the throttle time come first.
        Ok(Reply { bytes: read_frame(&broker)?, read: 12 })
    }
}

pub(crate) struct Reply {
    bytes: Vec<u8>,
    read: usize,
}

impl Reply {
    pub(crate) fn int(&mut self) -> i32 {
        i32::from_be_bytes(self.take(4).try_into().unwrap())
    }

    fn short(&mut self) -> i16 {
        i16::from_be_bytes(self.take(2).try_into().unwrap())
    }

    /// An error code and its message.
    pub(crate) fn outcome(&mut self) -> Result<(), String> {
        let (code, length) = (self.short(), self.short());
        let message = String::from_utf8_lossy(self.take(length.max(0) as usize));
        if code == 0 { Ok(()) } else { Err(format!("error {code}: {message}")) }
    }

    fn take(&mut self, count: usize) -> &[u8] {
        self.read += count;
        &self.bytes[self.read - count..self.read]
    }
}

/// One request or reply, with the length that precedes it.
pub(crate) fn read_frame(mut from: &TcpStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let mut frame = length.to_vec();
    frame.resize(4 + u32::from_be_bytes(length) as usize, 0);
    from.read_exact(&mut frame[4..])?;
    Ok(frame)
}
