//! Records as a test writes them, wants them and reads them.

use std::rc::Rc;

use potok_config::cases::Literal;
use potok_core::Timestamp;
use potok_schemas::{Codec, CodecError};
use serde::Serialize;
use serde_json::Value;

/// A record to send, or one to expect. Of an expected record, only what is set here is compared.
#[derive(Clone, Default)]
#[must_use]
pub struct TestRecord {
    pub(crate) key: Option<Option<Vec<u8>>>,
    pub(crate) value: Option<Payload>,
    pub(crate) fields: Option<Value>,
    pub(crate) time: Option<Timestamp>,
    pub(crate) headers: Vec<(String, Option<Vec<u8>>)>,
    pub(crate) partition: Option<u32>,
    pub(crate) parents: Option<Vec<String>>,
}

type Encode = dyn Fn(&mut Codec, &mut Vec<u8>) -> Result<bool, CodecError>;

/// A value whose stream, and so whose format, is not known yet.
#[derive(Clone)]
pub(crate) enum Payload {
    Typed(Rc<Encode>),
    Bytes(Option<Vec<u8>>),
    Literal(Literal),
}

impl TestRecord {
    /// A record with this value, in the format of whichever stream it is for. `None` is a tombstone.
    pub fn new(value: impl Serialize + 'static) -> Self {
        Self::of(Payload::Typed(Rc::new(move |codec, out| codec.encode(&value, out))))
    }

    /// A record whose value is these very bytes, which need not fit the stream's format.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::of(Payload::Bytes(Some(bytes.into())))
    }

    /// A record with no value.
    pub fn tombstone() -> Self {
        Self::of(Payload::Bytes(None))
    }

    /// To expect: a record with any value.
    pub fn any() -> Self {
        Self::default()
    }

    /// To expect: a record whose value has these fields, at any depth, and maybe more.
    pub fn containing(fields: Value) -> Self {
        Self { fields: Some(fields), ..Self::default() }
    }

    pub(crate) fn of(value: Payload) -> Self {
        Self { value: Some(value), ..Self::default() }
    }

    /// Sets the key. A record that is sent without gets the field that its stream's `key` names, if there is one.
    pub fn key(self, key: impl Into<Vec<u8>>) -> Self {
        Self { key: Some(Some(key.into())), ..self }
    }

    /// Gives it no key at all.
    pub fn without_key(self) -> Self {
        Self { key: Some(None), ..self }
    }

    /// Sets the timestamp. A record that is sent without gets the clock's time.
    pub fn time(self, time: Timestamp) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Adds a header. An expected record may have others too.
    pub fn header(mut self, name: &str, value: impl Into<Vec<u8>>) -> Self {
        self.headers.push((name.to_owned(), Some(value.into())));
        self
    }

    /// To expect: no header of this name has a value.
    pub fn without_header(mut self, name: &str) -> Self {
        self.headers.push((name.to_owned(), None));
        self
    }

    /// Sets the partition. A record that is sent without goes to its key's, or else to the first.
    pub fn partition(self, partition: u32) -> Self {
        Self { partition: Some(partition), ..self }
    }

    /// To expect: all of its [parents](Received::parents), in any order.
    pub fn parents<'a>(self, parents: impl IntoIterator<Item = &'a str>) -> Self {
        Self { parents: Some(parents.into_iter().map(str::to_owned).collect()), ..self }
    }
}

/// A record that the pipeline has written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Received<T> {
    /// Its key, as text.
    pub key: Option<String>,
    /// Its value; `None` for a tombstone.
    pub value: Option<T>,
    /// Its timestamp, which is its event time unless a broker would refuse that.
    pub time: Timestamp,
    /// Its headers, as text.
    pub headers: Vec<(String, String)>,
    /// Its partition.
    pub partition: u32,
    /// What it stems from, through any number of nodes and repartitions, sorted as text. `shows#0` is the first record
    /// that the test sent to the stream `shows`. The others are `timer NODE.FIELD`, `visit NODE` and `sync NODE`.
    pub parents: Vec<String>,
}

/// A record, a timer or a visit that the pipeline has given up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejected {
    /// The node that failed, or the computation that could not read it.
    pub node: String,
    /// What went wrong.
    pub cause: String,
    /// Its key, as text.
    pub key: Option<String>,
    /// Its value as it was written.
    pub value: Option<Vec<u8>>,
    /// What it stems from, as in [`Received::parents`].
    pub parents: Vec<String>,
}
