//! The cheapest calls that librdkafka offers, to the broker in `POTOK_BOOTSTRAP`. Any error ends the process.
//!
//! Handles are never destroyed, which is why each pointer is valid wherever it is used.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::time::SystemTime;

use rdkafka::bindings::rd_kafka_resp_err_t::*;
use rdkafka::bindings::rd_kafka_vtype_t::*;
use rdkafka::bindings::*;

use crate::Outbox;

const FOREVER: i32 = -1;
const BATCH: usize = 2_000;

fn c(text: &str) -> CString {
    CString::new(text).unwrap()
}

fn fail(cause: impl std::fmt::Debug) -> ! {
    eprintln!("Kafka: {cause:?}");
    std::process::exit(1)
}

fn check(error: *mut rd_kafka_error_t) {
    if !error.is_null() {
        fail(unsafe { CStr::from_ptr(rd_kafka_error_string(error)) });
    }
}

fn check_code(code: rd_kafka_resp_err_t) {
    if code != RD_KAFKA_RESP_ERR_NO_ERROR {
        fail(code);
    }
}

fn client(kind: rd_kafka_type_t, properties: &[&str]) -> *mut rd_kafka_t {
    let bootstrap = format!("bootstrap.servers={}", std::env::var("POTOK_BOOTSTRAP").expect("POTOK_BOOTSTRAP is set"));
    let mut error = [0; 256];
    unsafe {
        let conf = rd_kafka_conf_new();
        for property in properties.iter().copied().chain([bootstrap.as_str()]) {
            let (name, value) = property.split_once('=').expect("a property is NAME=VALUE");
            let result = rd_kafka_conf_set(conf, c(name).as_ptr(), c(value).as_ptr(), error.as_mut_ptr(), error.len());
            assert_eq!(result, rd_kafka_conf_res_t::RD_KAFKA_CONF_OK, "{property}");
        }
        rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR);
        let client = rd_kafka_new(kind, conf, error.as_mut_ptr(), error.len());
        assert!(!client.is_null(), "{:?}", CStr::from_ptr(error.as_ptr()));
        client
    }
}

/// The partition that Java's producer picks.
pub fn partition(key: &[u8], partitions: i32) -> i32 {
    assert!(partitions > 0);
    unsafe {
        rd_kafka_msg_partitioner_murmur2(null(), key.as_ptr().cast(), key.len(), partitions, null_mut(), null_mut())
    }
}

/// # Safety
/// The pointer is null, or that many bytes are there for `'a`.
unsafe fn bytes<'a>(start: *mut c_void, length: usize) -> &'a [u8] {
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// Reads the committed records of a topic's first partitions from their beginning, in no group.
pub struct Consumer {
    queue: *mut rd_kafka_queue_t,
    batch: Vec<*mut rd_kafka_message_t>,
    ended: Vec<bool>,
}

impl Consumer {
    /// Starts fetching.
    pub fn new(topic: &str, partitions: i32, more: &[&str]) -> Self {
        let properties = [&["fetch.queue.backoff.ms=5", "fetch.wait.max.ms=20", "check.crcs=true"], more].concat();
        let consumer = client(rd_kafka_type_t::RD_KAFKA_CONSUMER, &properties);
        unsafe {
            let queue = rd_kafka_queue_new(consumer);
            let topic = rd_kafka_topic_new(consumer, c(topic).as_ptr(), null_mut());
            for partition in 0..partitions {
                assert_eq!(rd_kafka_consume_start_queue(topic, partition, 0, queue), 0);
            }
            Self { queue, batch: vec![null_mut(); BATCH], ended: vec![false; partitions as usize] }
        }
    }

    /// Calls `each` with the partition, offset, key and value of the records that have arrived.
    pub fn poll(&mut self, mut each: impl FnMut(i32, i64, &[u8], &[u8])) {
        unsafe {
            let count = rd_kafka_consume_batch_queue(self.queue, 1, self.batch.as_mut_ptr(), BATCH);
            for &message in &self.batch[..usize::try_from(count).unwrap()] {
                let m = &*message;
                match m.err {
                    RD_KAFKA_RESP_ERR_NO_ERROR => {
                        each(m.partition, m.offset, bytes(m.key, m.key_len), bytes(m.payload, m.len))
                    }
                    RD_KAFKA_RESP_ERR__PARTITION_EOF => self.ended[m.partition as usize] = true,
                    error => fail(error),
                }
                rd_kafka_message_destroy(message);
            }
        }
    }

    /// Whether every partition has been at its end. It needs `enable.partition.eof`.
    pub fn has_ended(&self) -> bool {
        self.ended.iter().all(|ended| *ended)
    }
}

/// Writes whole outboxes, one for each of its topics, without copying their values.
pub struct Producer {
    client: *mut rd_kafka_t,
    topics: Vec<*mut rd_kafka_topic_t>,
    transactional: bool,
}

impl Producer {
    /// It is transactional if it is given a `transactional.id`.
    pub fn new(topics: &[&str], more: &[&str]) -> Self {
        let properties = [&["compression.codec=lz4", "linger.ms=100", "queue.buffering.max.messages=1000000"], more];
        let client = client(rd_kafka_type_t::RD_KAFKA_PRODUCER, &properties.concat());
        // With delivery reports served as events, a commit wakes at once; otherwise it polls every 10 ms.
        let reports = unsafe { rd_kafka_queue_get_main(client) } as usize;
        std::thread::spawn(move || {
            loop {
                unsafe {
                    let event = rd_kafka_queue_poll(reports as *mut _, FOREVER);
                    if rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR {
                        check_code(rd_kafka_event_error(event));
                    }
                    rd_kafka_event_destroy(event);
                }
            }
        });
        let transactional = more.iter().any(|property| property.starts_with("transactional.id="));
        if transactional {
            check(unsafe { rd_kafka_init_transactions(client, FOREVER) });
        }
        let topics = topics.iter().map(|name| unsafe { rd_kafka_topic_new(client, c(name).as_ptr(), null_mut()) });
        Self { client, topics: topics.collect(), transactional }
    }

    /// Begins a transaction. Offsets go first: a collision with the previous commit is then retried after 2 ms, not 20.
    pub fn begin(&self, input: &str, offsets: &[i64]) {
        unsafe {
            check(rd_kafka_begin_transaction(self.client));
            let list = rd_kafka_topic_partition_list_new(offsets.len() as i32);
            for (partition, &offset) in (0..).zip(offsets) {
                (*rd_kafka_topic_partition_list_add(list, c(input).as_ptr(), partition)).offset = offset;
            }
            let group = rd_kafka_consumer_group_metadata_new(c"floor".as_ptr());
            check(rd_kafka_send_offsets_to_transaction(self.client, list, group, FOREVER));
            rd_kafka_consumer_group_metadata_destroy(group);
            rd_kafka_topic_partition_list_destroy(list);
        }
    }

    /// Sends the records, and returns once they are delivered or, in a transaction, committed. So the values outlive
    /// their use.
    pub fn deliver(&self, outboxes: &[Outbox]) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
        for (&topic, outbox) in self.topics.iter().zip(outboxes) {
            for (partition, key, value) in outbox.iter() {
                let mut fields: [rd_kafka_vu_t; 5] = unsafe { std::mem::zeroed() };
                (fields[0].vtype, fields[0].u.rkt) = (RD_KAFKA_VTYPE_RKT, topic);
                (fields[1].vtype, fields[1].u.i32_) = (RD_KAFKA_VTYPE_PARTITION, partition);
                (fields[2].vtype, fields[2].u.i64_) = (RD_KAFKA_VTYPE_TIMESTAMP, now);
                for (field, vtype, bytes) in [(3, RD_KAFKA_VTYPE_VALUE, value), (4, RD_KAFKA_VTYPE_KEY, key)] {
                    fields[field].vtype = vtype;
                    fields[field].u.mem.ptr = bytes.as_ptr().cast_mut().cast();
                    fields[field].u.mem.size = bytes.len();
                }
                let count = fields.len() - usize::from(key.is_empty());
                check(unsafe { rd_kafka_produceva(self.client, fields.as_ptr(), count) });
            }
        }
        if self.transactional {
            check(unsafe { rd_kafka_commit_transaction(self.client, FOREVER) });
        } else {
            check_code(unsafe { rd_kafka_flush(self.client, FOREVER) });
        }
    }
}
