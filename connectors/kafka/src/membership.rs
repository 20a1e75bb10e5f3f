//! The seat in the group. Its consumer takes note of what it is given and fetches none of it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use potok_core::Failure;
use potok_core::log::{Acl, Change, Generation, Membership, Operation, Resource};
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientConfig, ClientContext, TopicPartitionList};

use crate::native::GroupMetadata;
use crate::reporter::{Reporter, failed, failed_under};
use crate::settings::refused;

/// What a commit shows to the group.
pub(crate) struct KafkaGeneration {
    /// As it was in the rebalance that began the generation. Fresher metadata would legitimise stale work.
    pub(crate) metadata: GroupMetadata,
    /// For commits outside transactions.
    pub(crate) consumer: Weak<BaseConsumer<Events>>,
}

impl KafkaGeneration {
    pub(crate) fn of(generation: &Generation) -> &Self {
        generation.downcast_ref().expect("the generation is this log's")
    }
}

pub(crate) struct Events {
    reporter: Reporter,
    /// A rebalance that waits for its answer: whether it assigns, and what.
    waiting: Mutex<Option<(bool, Vec<u32>)>>,
    leaving: AtomicBool,
}

impl ClientContext for Events {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.reporter.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.reporter.error(error, reason);
    }
}

impl ConsumerContext for Events {
    fn rebalance(&self, consumer: &BaseConsumer<Self>, kind: RDKafkaRespErr, partitions: &mut TopicPartitionList) {
        let assigns = kind == RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        if self.leaving.load(Ordering::SeqCst) {
            answer(consumer, assigns);
        } else {
            *self.waiting.lock() =
                Some((assigns, partitions.elements().iter().map(|element| element.partition() as u32).collect()));
        }
    }
}

/// Lets a rebalance go on. The group's books are kept apart from what the consumer fetches, so an empty list will do.
fn answer(consumer: &BaseConsumer<Events>, assigns: bool) {
    let nothing = TopicPartitionList::new();
    if let Err(error) =
        if assigns { consumer.incremental_assign(&nothing) } else { consumer.incremental_unassign(&nothing) }
    {
        tracing::debug!("answering a rebalance: {error}");
    }
}

/// How long after a lost session the broker may still answer requests from before it.
const ECHO: Duration = Duration::from_secs(5);

pub(crate) struct Member {
    consumer: Arc<BaseConsumer<Events>>,
    group: String,
    revoking: bool,
    /// Whether it has a seat, and when it last lost one.
    seated: bool,
    lost_at: Option<Instant>,
}

impl Member {
    pub(crate) fn join(config: &ClientConfig, reporter: Reporter, tasks: &str) -> Result<Self, Failure> {
        let events = Events { reporter, waiting: Mutex::default(), leaving: AtomicBool::new(false) };
        let consumer: BaseConsumer<_> = config.create_with_context(events).map_err(refused)?;
        consumer.subscribe(&[tasks]).map_err(failed("join the group"))?;
        let group = config.get("group.id").unwrap_or_default().to_owned();
        Ok(Self { consumer: Arc::new(consumer), group, revoking: false, seated: false, lost_at: None })
    }

    /// A member forgets its id when its session runs out. What it then sends, or sends twice, looks to the broker like
    /// another copy under the same name.
    fn fenced(&self) -> Failure {
        if self.seated && self.lost_at.is_none_or(|at| at.elapsed() > ECHO) {
            Failure::Stop(
                "another copy has joined under this instance's name; give each its own POTOK_INSTANCE".to_owned(),
            )
        } else {
            Failure::Retry("this copy has lost its seat in the group".to_owned())
        }
    }
}

impl Membership for Member {
    fn has_lost_seat(&self) -> bool {
        !self.seated
    }

    fn poll(&mut self, timeout: Duration) -> Result<Option<Change>, Failure> {
        if std::mem::take(&mut self.revoking) {
            answer(&self.consumer, false);
        }
        if let Some(Err(error)) = self.consumer.poll(timeout) {
            match self.consumer.client().fatal_error() {
                Some((Code::FencedInstanceId, _)) => return Err(self.fenced()),
                Some((_, cause)) => return Err(Failure::Stop(format!("the group has refused this copy: {cause}"))),
                // librdkafka retries what can pass, and the reporter has logged it.
                None => match failed_under(Acl(Operation::Read, Resource::Group(&self.group)), "join the group")(error)
                {
                    Failure::Retry(_) => {}
                    stop => return Err(stop),
                },
            }
        }
        let Some((assigns, tasks)) = self.consumer.context().waiting.lock().take() else { return Ok(None) };
        if !assigns {
            self.revoking = true;
            if GroupMetadata::of(self.consumer.client()).seat().is_none() || self.consumer.assignment_lost() {
                (self.seated, self.lost_at) = (false, Some(Instant::now()));
            }
            return Ok(Some(Change::Revoked(tasks)));
        }
        // The member cannot join another generation before it has answered.
        let metadata = GroupMetadata::of(self.consumer.client());
        answer(&self.consumer, true);
        self.seated = true;
        Ok(Some(Change::Assigned(
            tasks,
            Arc::new(KafkaGeneration { metadata, consumer: Arc::downgrade(&self.consumer) }),
        )))
    }
}

impl Drop for Member {
    /// A static member that is only closed keeps its seat until its session ends. One that unsubscribes gives it up.
    fn drop(&mut self) {
        self.consumer.context().leaving.store(true, Ordering::SeqCst);
        if self.revoking {
            answer(&self.consumer, false);
        }
        self.consumer.unsubscribe();
        let deadline = Instant::now() + Duration::from_secs(1);
        while GroupMetadata::of(self.consumer.client()).seat().is_some() && Instant::now() < deadline {
            drop(self.consumer.poll(Duration::from_millis(2)));
        }
    }
}
