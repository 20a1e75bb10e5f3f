//! What librdkafka has to say, from all clients, as few lines of the log.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use potok_core::Failure;
use potok_core::log::{Acl, Resource};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use crate::security;

/// An outage is logged when it begins, and again each time this has passed.
const REPEAT: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(crate) struct Reporter {
    /// When it last warned, and whether that was of a refused login or certificate.
    last: Arc<Mutex<Option<(Instant, bool)>>>,
    denied_a_group: Arc<AtomicBool>,
}

impl Reporter {
    pub(crate) fn was_denied_a_group(&self) -> bool {
        self.denied_a_group.load(Ordering::SeqCst)
    }

    pub(crate) fn report(&self, code: Code, reason: &str) {
        self.denied_a_group.fetch_or(code == Code::GroupAuthorizationFailed, Ordering::SeqCst);
        let mut last = self.last.lock();
        let mend = security::mend(code, reason);
        let is_news = last.is_none_or(|(at, was_refusal)| at.elapsed() > REPEAT || (mend.is_some() && !was_refusal));
        // That all brokers are down follows the reason why each is.
        if !is_news || matches!(code, Code::AllBrokersDown | Code::Fatal) {
            return tracing::debug!("Kafka: {reason}");
        }
        *last = Some((Instant::now(), mend.is_some()));
        if let Some(mend) = mend {
            tracing::warn!("cannot log in to Kafka: {}; {mend}", reason.escape_debug());
        } else if matches!(code, Code::BrokerTransportFailure | Code::Resolve) {
            tracing::warn!("cannot reach Kafka: {}", reason.escape_debug());
        } else {
            tracing::warn!("Kafka: {}", reason.escape_debug());
        }
    }
}

impl ClientContext for Reporter {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(target: "librdkafka", facility, "{message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.report(error.rdkafka_error_code().unwrap_or(Code::Unknown), reason);
    }
}

impl ConsumerContext for Reporter {}

/// Whether an error passes by itself.
pub(crate) fn classify(doing: impl Display, code: Code, detail: impl Display) -> Failure {
    match code {
        _ if is_forbidden(code) => Failure::Stop(format!("Kafka refuses to {doing}: {detail}; {}", Acl::HINT)),
        Code::InvalidTopic
        | Code::InvalidConfig
        | Code::InvalidPartitions
        | Code::InvalidReplicationFactor
        | Code::InvalidTransactionTimeout
        | Code::InvalidSessionTimeout
        | Code::InvalidRecord
        | Code::InvalidTimestamp
        | Code::PolicyViolation
        | Code::MessageSizeTooLarge
        | Code::MessageBatchTooLarge
        | Code::OffsetMetadataTooLarge
        | Code::UnsupportedVersion
        | Code::UnsupportedFeature => Failure::Stop(format!("Kafka refuses to {doing}: {detail}")),
        Code::BrokerTransportFailure | Code::AllBrokersDown | Code::Resolve => {
            Failure::Retry(format!("cannot reach Kafka to {doing}: {detail}"))
        }
        _ => Failure::Retry(format!("cannot {doing}: {detail}")),
    }
}

fn is_forbidden(code: Code) -> bool {
    matches!(
        code,
        Code::TopicAuthorizationFailed
            | Code::GroupAuthorizationFailed
            | Code::ClusterAuthorizationFailed
            | Code::TransactionalIdAuthorizationFailed
    )
}

/// [`classify`], for a call that takes this ACL.
pub(crate) fn classify_under(acl: Acl<'_>, doing: impl Display, code: Code, detail: impl Display) -> Failure {
    match (code, acl.1) {
        (Code::TopicAuthorizationFailed, Resource::Topic(_))
        | (Code::GroupAuthorizationFailed, Resource::Group(_))
        | (Code::TransactionalIdAuthorizationFailed, Resource::TransactionalId(_)) => {
            Failure::Stop(format!("Kafka refuses to {doing}: {}", acl.missing()))
        }
        _ => classify(doing, code, detail),
    }
}

fn code_of(error: &KafkaError) -> Code {
    match error {
        KafkaError::AdminOp(code) => *code,
        _ => error.rdkafka_error_code().unwrap_or(Code::Unknown),
    }
}

/// [`classify`], for the errors of rdkafka's own calls.
pub(crate) fn failed(doing: impl Display) -> impl Fn(KafkaError) -> Failure {
    move |error| classify(&doing, code_of(&error), code_of(&error))
}

/// [`classify_under`], for the same.
pub(crate) fn failed_under(acl: Acl<'_>, doing: impl Display) -> impl Fn(KafkaError) -> Failure {
    move |error| classify_under(acl, &doing, code_of(&error), code_of(&error))
}
