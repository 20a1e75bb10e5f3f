//! Producing with cached topic handles, and transactions without rdkafka's polling flush.

use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use potok_core::log::{Acl, Operation, Resource};
use potok_core::{Failure, Record, Records};
use rdkafka::bindings::rd_kafka_vtype_t::*;
use rdkafka::bindings::*;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{ClientConfig, TopicPartitionList};

use super::requests::Unanswered;
use super::{GroupMetadata, Owned, Served, check, heaps, requests, text};
use crate::reporter::{Reporter, classify, classify_under};
use crate::settings::refused;

/// No transactional call may wait for ever: a coordinator can stay away.
const TIMEOUT_MS: i32 = 10_000;
const START_TIMEOUT_MS: i32 = 5_000;
const START_STEP_MS: i32 = 30;
/// For how long a client that is turned down is replaced. Each new one has to log in.
const REPLACE_FOR: Duration = Duration::from_millis(250);
/// Records that take less than this fill no batch.
const LESS_THAN_A_BATCH: usize = 100 << 10;
/// How many records of state are queued in one call.
const AT_ONCE: usize = 256;
const LOOK_EVERY: Duration = Duration::from_millis(1);
/// A queue that stays as it is for this long, with no request under way, has no full batch.
const IDLE: Duration = Duration::from_millis(4);
/// After this long without a delivery, the flush's own timeout takes over.
const STUCK: Duration = Duration::from_millis(500);

pub(crate) struct ProducerError {
    code: Code,
    detail: String,
    /// Whether the transaction is sure not to be committed, and the producer can go on once it is aborted.
    pub(crate) requires_abort: bool,
    /// Whether the same call may be made again.
    is_retriable: bool,
}

impl ProducerError {
    pub(crate) fn new(code: Code, detail: impl Display) -> Self {
        Self { code, detail: detail.to_string(), requires_abort: false, is_retriable: false }
    }

    /// Whether the group has refused the offsets, which says nothing against the producer.
    pub(crate) fn is_rebalance(&self) -> bool {
        matches!(self.code, Code::IllegalGeneration | Code::UnknownMemberId | Code::RebalanceInProgress)
    }

    pub(crate) fn failure(self, doing: impl Display) -> Failure {
        classify(doing, self.code, self.detail)
    }
}

/// What the delivery reports have said.
#[derive(Default)]
struct Deliveries {
    /// The end of what was delivered, by topic handle and partition.
    ends: HashMap<(usize, i32), i64>,
    error: Option<(Code, String)>,
}

pub(crate) struct Producer {
    topics: Mutex<HashMap<String, Owned<rd_kafka_topic_t>>>,
    deliveries: Arc<Mutex<Deliveries>>,
    /// The size of what was sent since the last flush.
    unflushed: AtomicUsize,
    client: Served,
    /// The client's interceptors point here, so it is dropped last.
    unanswered: Box<Unanswered>,
}

impl Producer {
    pub(crate) fn new(config: &ClientConfig, reporter: Reporter) -> Result<Self, Failure> {
        let (native, unanswered) = (config.create_native_config().map_err(refused)?, Box::<Unanswered>::default());
        // SAFETY: the counter is dropped after the client.
        unsafe { requests::count_into(&native, &unanswered) };
        let deliveries = Arc::<Mutex<Deliveries>>::default();
        let noted = deliveries.clone();
        let client = Served::new((config, native), rd_kafka_type_t::RD_KAFKA_PRODUCER, reporter, move |event| {
            note(event, &mut noted.lock())
        })?;
        Ok(Self { topics: Mutex::default(), deliveries, unflushed: AtomicUsize::new(0), client, unanswered })
    }

    /// A producer that has fenced all earlier ones of its name, and ended their open transaction.
    ///
    /// While a broker aborts that transaction it turns the request down, and librdkafka asks again only after half a
    /// second. A new client asks at once.
    pub(crate) fn transactional(config: &ClientConfig, reporter: &Reporter, name: &str) -> Result<Self, Failure> {
        let (mut producer, began) = (Self::new(config, reporter.clone())?, Instant::now());
        loop {
            // SAFETY: the client is live, and the error is ours. After a timeout, the next call goes on waiting.
            match unsafe { producer.outcome(rd_kafka_init_transactions(producer.client.get(), START_STEP_MS)) } {
                Ok(()) => return Ok(producer),
                Err(error) if !error.is_retriable || began.elapsed().as_millis() > START_TIMEOUT_MS as u128 => {
                    let acl = Acl(Operation::Write, Resource::TransactionalId(name));
                    return Err(classify_under(acl, "start transactions", error.code, error.detail));
                }
                Err(error) if error.code == Code::ConcurrentTransactions && began.elapsed() < REPLACE_FOR => {
                    producer = Self::new(config, reporter.clone())?
                }
                Err(_) => {}
            }
        }
    }

    /// Queues the records, and waits while the queue is full.
    pub(crate) fn send(&self, name: &str, records: &Records<u32>) -> Result<(), ProducerError> {
        self.send_with(name, records, |topic| {
            records.iter().try_for_each(|(partition, record)| {
                // SAFETY: the client and the topic are live.
                self.with_room(|| unsafe { self.outcome(produce(self.client.get(), topic, partition, record)) })
            })
        })
    }

    /// The same for records that all go to one partition, and may be stamped with the clock. librdkafka then takes its
    /// locks and reads the time once for many, but only for records that have no headers.
    pub(crate) fn send_state(&self, name: &str, partition: u32, records: &Records<u32>) -> Result<(), ProducerError> {
        if records.iter().any(|(_, record)| !record.headers.as_bytes().is_empty()) {
            return self.send(name, records);
        }
        self.send_with(name, records, |topic| {
            let (mut sent, mut messages) = (0, Vec::with_capacity(AT_ONCE));
            while sent < records.len() {
                self.with_room(|| {
                    messages.clear();
                    messages.extend((sent..records.len()).take(AT_ONCE).map(|index| message(records.get(index))));
                    // SAFETY: the topic is live, and so are the records, which are copied.
                    let (start, count) = (messages.as_mut_ptr(), messages.len() as i32);
                    unsafe { rd_kafka_produce_batch(topic, partition as i32, RD_KAFKA_MSG_F_COPY, start, count) };
                    // Once the queue is full, all that follow are refused too.
                    messages
                        .iter()
                        .try_for_each(|message| check(message.err).map(|()| sent += 1))
                        .map_err(|code| self.refusal(code))
                })?;
            }
            Ok(())
        })
    }

    fn send_with(
        &self,
        name: &str,
        records: &Records<u32>,
        queue: impl FnOnce(*mut rd_kafka_topic_t) -> Result<(), ProducerError>,
    ) -> Result<(), ProducerError> {
        let mut topics = self.topics.lock();
        if !topics.contains_key(name) {
            topics.insert(name.to_owned(), self.client.topic(name).map_err(|code| ProducerError::new(code, code))?);
        }
        self.unflushed.fetch_add(records.size(), Ordering::Relaxed);
        let sent = queue(topics[name].get());
        sent.map_err(|error| ProducerError { detail: format!("topic {name}: {}", error.detail), ..error })
    }

    #[inline]
    fn with_room(&self, mut queue: impl FnMut() -> Result<(), ProducerError>) -> Result<(), ProducerError> {
        loop {
            match queue() {
                Err(error) if error.code == Code::QueueFull => {
                    if !self.let_through(self.queued() / 2) {
                        return self.flush().and_then(|()| queue());
                    }
                }
                outcome => return outcome,
            }
        }
    }

    fn queued(&self) -> i32 {
        // SAFETY: the client is live.
        unsafe { rd_kafka_outq_len(self.client.get()) }
    }

    /// Waits while full batches leave, until fewer records than these are left. Returns false if only a flush helps.
    ///
    /// librdkafka has one request under way for each partition. Its thread spins while it waits for the answer if the
    /// next batch is overdue, as all are in a flush. So batches linger long, and a flush finds at most one each.
    #[cold]
    fn let_through(&self, fewer_than: i32) -> bool {
        let (mut queued, mut moved, mut busy) = (self.queued(), Instant::now(), Instant::now());
        while queued >= fewer_than {
            std::thread::sleep(LOOK_EVERY);
            let now = Instant::now();
            if std::mem::replace(&mut queued, self.queued()) != queued {
                (moved, busy) = (now, now);
            } else if self.unanswered.produce.load(Ordering::SeqCst) > 0 {
                busy = now;
            }
            if now - busy > IDLE || now - moved > STUCK {
                // A request that was given up must not count for ever.
                self.unanswered.produce.store(0, Ordering::SeqCst);
                return false;
            }
        }
        true
    }

    fn let_full_batches_through(&self) {
        heaps::tidy();
        if self.unflushed.swap(0, Ordering::Relaxed) > LESS_THAN_A_BATCH {
            self.let_through(1);
        }
    }

    /// Waits until all that was sent is delivered.
    pub(crate) fn flush(&self) -> Result<(), ProducerError> {
        self.let_full_batches_through();
        // SAFETY: the client is live.
        let flushed = check(unsafe { rd_kafka_flush(self.client.get(), 2 * TIMEOUT_MS) });
        self.delivery_error().map_or(flushed.map_err(|code| ProducerError::new(code, code)), Err)
    }

    fn delivery_error(&self) -> Option<ProducerError> {
        self.deliveries
            .lock()
            .error
            .take()
            .map(|(code, topic)| ProducerError::new(code, format_args!("topic {topic}: {code}")))
    }

    /// An offset at or below the end of what was delivered to a partition.
    pub(crate) fn delivered_end(&self, topic: &str, partition: u32) -> Option<i64> {
        self.deliveries.lock().ends.get(&(self.topics.lock().get(topic)?.get() as usize, partition as i32)).copied()
    }

    /// Whether a request that acts on a transaction was sent and never answered.
    pub(crate) fn has_unanswered_requests(&self) -> bool {
        self.unanswered.transactional.load(Ordering::SeqCst) != 0
    }

    // SAFETY, for the four calls below: the client and the arguments are live, and the error is ours.

    pub(crate) fn begin(&self) -> Result<(), ProducerError> {
        self.deliveries.lock().error = None;
        unsafe { self.outcome(rd_kafka_begin_transaction(self.client.get())) }
    }

    pub(crate) fn send_offsets(
        &self,
        offsets: &TopicPartitionList,
        group: &GroupMetadata,
    ) -> Result<(), ProducerError> {
        unsafe {
            self.outcome(rd_kafka_send_offsets_to_transaction(
                self.client.get(),
                offsets.ptr(),
                group.0.get(),
                TIMEOUT_MS,
            ))
        }
    }

    pub(crate) fn commit(&self) -> Result<(), ProducerError> {
        self.let_full_batches_through();
        unsafe { self.outcome(rd_kafka_commit_transaction(self.client.get(), TIMEOUT_MS)) }
    }

    pub(crate) fn abort(&self) -> Result<(), ProducerError> {
        unsafe { self.outcome(rd_kafka_abort_transaction(self.client.get(), START_TIMEOUT_MS)) }
    }

    /// # Safety
    /// The error is null, or the caller's.
    #[inline]
    unsafe fn outcome(&self, error: *mut rd_kafka_error_t) -> Result<(), ProducerError> {
        let Some(error) = (unsafe { Owned::new(error, rd_kafka_error_destroy) }) else { return Ok(()) };
        let (code, detail) =
            unsafe { (rd_kafka_error_code(error.get()).into(), text(rd_kafka_error_string(error.get()))) };
        let requires_abort = unsafe { rd_kafka_error_txn_requires_abort(error.get()) } != 0;
        let is_retriable = unsafe { rd_kafka_error_is_retriable(error.get()) } != 0;
        Err(ProducerError {
            requires_abort,
            is_retriable,
            ..self.earlier_error().unwrap_or_else(|| ProducerError::new(code, detail))
        })
    }

    fn refusal(&self, code: Code) -> ProducerError {
        self.earlier_error().unwrap_or_else(|| ProducerError::new(code, code))
    }

    /// A record that was refused is the cause of what follows it.
    fn earlier_error(&self) -> Option<ProducerError> {
        self.delivery_error()
            .or_else(|| self.client.client.fatal_error().map(|(code, detail)| ProducerError::new(code, detail)))
    }
}

/// The start and length of a key or a value, which librdkafka only reads.
#[inline]
fn parts(bytes: Option<&[u8]>) -> (*mut c_void, usize) {
    bytes.map_or((std::ptr::null_mut(), 0), |bytes| (bytes.as_ptr().cast_mut().cast(), bytes.len()))
}

#[inline]
fn message(record: Record<'_>) -> rd_kafka_message_t {
    let ((key, key_len), (payload, len)) = (parts(record.key), parts(record.value));
    // SAFETY: zero is a value of each field.
    rd_kafka_message_t { key, key_len, payload, len, ..unsafe { std::mem::zeroed() } }
}

/// # Safety
/// The client and the topic are live.
#[inline]
unsafe fn produce(
    client: *mut rd_kafka_t,
    topic: *mut rd_kafka_topic_t,
    partition: u32,
    record: Record<'_>,
) -> *mut rd_kafka_error_t {
    unsafe {
        let mut fields: [rd_kafka_vu_t; 7] = std::mem::zeroed();
        (fields[0].vtype, fields[0].u.rkt) = (RD_KAFKA_VTYPE_RKT, topic);
        (fields[1].vtype, fields[1].u.i32_) = (RD_KAFKA_VTYPE_PARTITION, partition as i32);
        (fields[2].vtype, fields[2].u.i64_) = (RD_KAFKA_VTYPE_TIMESTAMP, record.timestamp);
        (fields[3].vtype, fields[3].u.i) = (RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY);
        for (field, kind, bytes) in [(4, RD_KAFKA_VTYPE_KEY, record.key), (5, RD_KAFKA_VTYPE_VALUE, record.value)] {
            fields[field].vtype = kind;
            (fields[field].u.mem.ptr, fields[field].u.mem.size) = parts(bytes);
        }
        if record.headers.as_bytes().is_empty() {
            return rd_kafka_produceva(client, fields.as_ptr(), 6);
        }
        let headers = rd_kafka_headers_new(4);
        for (name, value) in record.headers.iter() {
            let (start, length) = parts(value);
            rd_kafka_header_add(headers, name.as_ptr().cast(), name.len() as isize, start, length as isize);
        }
        (fields[6].vtype, fields[6].u.headers) = (RD_KAFKA_VTYPE_HEADERS, headers);
        let error = rd_kafka_produceva(client, fields.as_ptr(), 7);
        // The message takes the headers only if it is accepted.
        if !error.is_null() {
            rd_kafka_headers_destroy(headers);
        }
        error
    }
}

/// Notes a report, which is for one batch of one partition.
fn note(report: &Owned<rd_kafka_event_t>, deliveries: &mut Deliveries) {
    // SAFETY: the event is live, and owns its messages.
    unsafe {
        let count = rd_kafka_event_message_count(report.get()) as i64;
        let Some(first) = rd_kafka_event_message_next(report.get()).as_ref() else { return };
        match check(first.err) {
            Err(code) => drop(deliveries.error.get_or_insert_with(|| (code, text(rd_kafka_topic_name(first.rkt))))),
            // A batch that the broker knew as a duplicate has no offset.
            Ok(()) if first.offset < 0 => {}
            Ok(()) => drop(deliveries.ends.insert((first.rkt as usize, first.partition), first.offset + count)),
        }
    }
}
