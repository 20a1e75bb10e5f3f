//! Admin requests. rdkafka's own drop the broker's reasons, and cannot change one setting of a topic alone.

use std::ffi::{CString, c_int};
use std::ptr::null_mut;
use std::time::Duration;

use potok_core::log::{Configs, LiveTopic, NewTopic, Operation, TopicChange};
use rdkafka::bindings::rd_kafka_AclOperation_t::*;
use rdkafka::bindings::rd_kafka_admin_op_t::*;
use rdkafka::bindings::*;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Owned, c_string, check, next_event, queue, text};
use crate::reporter::Reporter;

/// An error with the broker's words for it.
pub(crate) struct Denial {
    pub(crate) code: Code,
    pub(crate) detail: String,
}

impl From<Code> for Denial {
    fn from(code: Code) -> Self {
        Self { code, detail: code.to_string() }
    }
}

/// # Safety
/// `detail` is null, or a C string.
unsafe fn outcome(error: rd_kafka_resp_err_t, detail: *const std::ffi::c_char) -> Result<(), Denial> {
    check(error).map_err(|code| match unsafe { text(detail) } {
        detail if detail.is_empty() => code.into(),
        detail => Denial { code, detail },
    })
}

/// The items of an array that `list` hands out with its length.
///
/// # Safety
/// The array is null, or has that length and lives for `'a`.
pub(super) unsafe fn items<'a, T>(list: impl FnOnce(*mut usize) -> *const T) -> &'a [T] {
    let mut count = 0;
    let start = list(&mut count);
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

/// One admin request, with a queue for its answer.
pub(crate) struct Request<'a> {
    client: &'a Client<Reporter>,
    options: Owned<rd_kafka_AdminOptions_t>,
    timeout: Duration,
}

impl<'a> Request<'a> {
    pub(super) fn new(
        client: &'a Client<Reporter>,
        kind: rd_kafka_admin_op_t,
        timeout: Duration,
    ) -> Result<Self, Code> {
        // SAFETY: the client is live, and the options are ours.
        unsafe {
            let options = rd_kafka_AdminOptions_new(client.native_ptr(), kind);
            let options = Owned::new(options, rd_kafka_AdminOptions_destroy).ok_or(Code::Fail)?;
            rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout.as_millis() as c_int, null_mut(), 0);
            Ok(Self { client, options, timeout })
        }
    }

    /// A request that changes a topic, or with `rehearse` only asks whether it could.
    fn change(
        client: &'a Client<Reporter>,
        kind: rd_kafka_admin_op_t,
        timeout: Duration,
        rehearse: bool,
    ) -> Result<Self, Code> {
        let request = Self::new(client, kind, 2 * timeout)?;
        let options = request.options.get();
        // SAFETY: the options are live. One that this kind of request lacks is ignored.
        unsafe {
            rd_kafka_AdminOptions_set_operation_timeout(options, timeout.as_millis() as c_int, null_mut(), 0);
            check(rd_kafka_AdminOptions_set_validate_only(options, rehearse.into(), null_mut(), 0))?;
        }
        Ok(request)
    }

    /// Waits for the answer to what `send` asks.
    pub(super) fn answer(
        &self,
        send: impl FnOnce(*mut rd_kafka_t, *const rd_kafka_AdminOptions_t, *mut rd_kafka_queue_t),
    ) -> Result<Owned<rd_kafka_event_t>, Denial> {
        // SAFETY: the client is live, and so is the event while its error is read.
        let answers = queue(unsafe { rd_kafka_queue_new(self.client.native_ptr()) });
        send(self.client.native_ptr(), self.options.get(), answers.get());
        let answer = next_event(&answers, 2 * self.timeout).ok_or(Code::OperationTimedOut)?;
        unsafe { outcome(rd_kafka_event_error(answer.get()), rd_kafka_event_error_string(answer.get())) }?;
        Ok(answer)
    }
}

/// A topic, without its settings.
pub(crate) fn describe_topic(client: &Client<Reporter>, topic: &str, timeout: Duration) -> Result<LiveTopic, Denial> {
    let (request, name) = (Request::new(client, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, timeout)?, c_string(topic));
    // SAFETY: the request copies its arguments, and all that is read from the answer lives as long as its event.
    unsafe {
        let topics = rd_kafka_TopicCollection_of_topic_names(&mut name.as_ptr(), 1);
        let topics = Owned::new(topics, rd_kafka_TopicCollection_destroy).ok_or(Code::Fail)?;
        let refused = rd_kafka_AdminOptions_set_include_authorized_operations(request.options.get(), 1);
        drop(Owned::new(refused, rd_kafka_error_destroy));
        let answer =
            request.answer(|client, options, to| rd_kafka_DescribeTopics(client, topics.get(), options, to))?;
        let result = rd_kafka_event_DescribeTopics_result(answer.get());
        let described =
            *items(|count| rd_kafka_DescribeTopics_result_topics(result, count)).first().ok_or(Code::Fail)?;
        check(rd_kafka_error_code(rd_kafka_TopicDescription_error(described)))?;
        let partitions = items(|count| rd_kafka_TopicDescription_partitions(described, count));
        let first = *partitions.first().ok_or(Code::LeaderNotAvailable)?;
        let permitted = items(|count| rd_kafka_TopicDescription_authorized_operations(described, count));
        let permitted: Vec<_> = permitted.iter().filter_map(operation).collect();
        Ok(LiveTopic {
            id: text(rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(described))),
            partitions: partitions.len() as u32,
            replication: items(|count| rd_kafka_TopicPartitionInfo_replicas(first, count)).len() as u32,
            configs: Configs::new(),
            // This client has just described the topic, so a list without that is no list.
            permitted: permitted.contains(&Operation::Describe).then_some(permitted),
        })
    }
}

fn operation(native: &rd_kafka_AclOperation_t) -> Option<Operation> {
    Some(match native {
        RD_KAFKA_ACL_OPERATION_READ => Operation::Read,
        RD_KAFKA_ACL_OPERATION_WRITE => Operation::Write,
        RD_KAFKA_ACL_OPERATION_CREATE => Operation::Create,
        RD_KAFKA_ACL_OPERATION_DELETE => Operation::Delete,
        RD_KAFKA_ACL_OPERATION_ALTER => Operation::Alter,
        RD_KAFKA_ACL_OPERATION_DESCRIBE => Operation::Describe,
        RD_KAFKA_ACL_OPERATION_DESCRIBE_CONFIGS => Operation::DescribeConfigs,
        RD_KAFKA_ACL_OPERATION_ALTER_CONFIGS => Operation::AlterConfigs,
        _ => return None,
    })
}

fn resource(topic: &str) -> Result<Owned<rd_kafka_ConfigResource_t>, Code> {
    // SAFETY: the name is copied, and the resource is ours.
    unsafe {
        let kind = rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_TOPIC;
        Owned::new(rd_kafka_ConfigResource_new(kind, c_string(topic).as_ptr()), rd_kafka_ConfigResource_destroy)
            .ok_or(Code::Fail)
    }
}

/// The one resource of an answer, unless it has an error.
///
/// # Safety
/// The resources are live.
unsafe fn only_resource(all: &[*const rd_kafka_ConfigResource_t]) -> Result<*const rd_kafka_ConfigResource_t, Denial> {
    let only = *all.first().ok_or(Code::Fail)?;
    unsafe { outcome(rd_kafka_ConfigResource_error(only), rd_kafka_ConfigResource_error_string(only)) }.map(|()| only)
}

/// The outcome for the one topic of an answer. `harmless` says that the change was made already.
///
/// # Safety
/// The results are live.
unsafe fn only_topic(all: &[*const rd_kafka_topic_result_t], harmless: Code) -> Result<(), Denial> {
    let only = *all.first().ok_or(Code::Fail)?;
    match unsafe { outcome(rd_kafka_topic_result_error(only), rd_kafka_topic_result_error_string(only)) } {
        Err(denial) if denial.code != harmless => Err(denial),
        _ => Ok(()),
    }
}

/// A topic's settings.
pub(crate) fn describe_configs(client: &Client<Reporter>, topic: &str, timeout: Duration) -> Result<Configs, Denial> {
    let (request, asked) = (Request::new(client, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, timeout)?, resource(topic)?);
    // SAFETY: as in `describe_topic`.
    unsafe {
        let answer =
            request.answer(|client, options, to| rd_kafka_DescribeConfigs(client, &mut asked.get(), 1, options, to))?;
        let result = rd_kafka_event_DescribeConfigs_result(answer.get());
        let found = only_resource(items(|count| rd_kafka_DescribeConfigs_result_resources(result, count)))?;
        let entries = items(|count| rd_kafka_ConfigResource_configs(found, count)).iter();
        Ok(entries
            .map(|entry| (text(rd_kafka_ConfigEntry_name(*entry)), text(rd_kafka_ConfigEntry_value(*entry))))
            .collect())
    }
}

/// Makes a change, or with `rehearse` only asks whether it could be made.
pub(crate) fn alter_topic(
    client: &Client<Reporter>,
    topic: &str,
    change: &TopicChange,
    rehearse: bool,
    timeout: Duration,
) -> Result<(), Denial> {
    let request = |kind| Request::change(client, kind, timeout, rehearse);
    match change {
        TopicChange::Create(new) => create(&request(RD_KAFKA_ADMIN_OP_CREATETOPICS)?, topic, new),
        TopicChange::Widen(partitions) => widen(&request(RD_KAFKA_ADMIN_OP_CREATEPARTITIONS)?, topic, *partitions),
        TopicChange::Configure(configs) => {
            configure(&request(RD_KAFKA_ADMIN_OP_INCREMENTALALTERCONFIGS)?, topic, configs)
        }
    }
}

fn c_configs(configs: &Configs) -> Result<Vec<(CString, CString)>, Code> {
    let c_text = |text: &String| CString::new(text.as_str()).map_err(|_| Code::InvalidConfig);
    configs.iter().map(|(name, value)| Ok((c_text(name)?, c_text(value)?))).collect()
}

fn create(request: &Request<'_>, topic: &str, new: &NewTopic) -> Result<(), Denial> {
    let number = |given: Option<u32>| given.map_or(-1, |number| number as c_int);
    // SAFETY: as in `describe_topic`.
    unsafe {
        let (partitions, replication) = (number(new.partitions), number(new.replication));
        let asked = rd_kafka_NewTopic_new(c_string(topic).as_ptr(), partitions, replication, null_mut(), 0);
        let asked = Owned::new(asked, rd_kafka_NewTopic_destroy).ok_or(Code::InvalidPartitions)?;
        for (name, value) in c_configs(&new.configs)? {
            check(rd_kafka_NewTopic_set_config(asked.get(), name.as_ptr(), value.as_ptr()))?;
        }
        let answer =
            request.answer(|client, options, to| rd_kafka_CreateTopics(client, &mut asked.get(), 1, options, to))?;
        let result = rd_kafka_event_CreateTopics_result(answer.get());
        only_topic(items(|count| rd_kafka_CreateTopics_result_topics(result, count)), Code::TopicAlreadyExists)
    }
}

fn widen(request: &Request<'_>, topic: &str, partitions: u32) -> Result<(), Denial> {
    // SAFETY: as in `describe_topic`.
    unsafe {
        let asked = rd_kafka_NewPartitions_new(c_string(topic).as_ptr(), partitions as usize, null_mut(), 0);
        let asked = Owned::new(asked, rd_kafka_NewPartitions_destroy).ok_or(Code::InvalidPartitions)?;
        let answer = request
            .answer(|client, options, to| rd_kafka_CreatePartitions(client, &mut asked.get(), 1, options, to))?;
        let result = rd_kafka_event_CreatePartitions_result(answer.get());
        only_topic(items(|count| rd_kafka_CreatePartitions_result_topics(result, count)), Code::InvalidPartitions)
    }
}

fn configure(request: &Request<'_>, topic: &str, configs: &Configs) -> Result<(), Denial> {
    let (asked, set) = (resource(topic)?, rd_kafka_AlterConfigOpType_t::RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET);
    // SAFETY: as in `describe_topic`.
    unsafe {
        for (name, value) in c_configs(configs)? {
            let refused =
                rd_kafka_ConfigResource_add_incremental_config(asked.get(), name.as_ptr(), set, value.as_ptr());
            if Owned::new(refused, rd_kafka_error_destroy).is_some() {
                return Err(Code::InvalidConfig.into());
            }
        }
        let answer = request
            .answer(|client, options, to| rd_kafka_IncrementalAlterConfigs(client, &mut asked.get(), 1, options, to))?;
        let result = rd_kafka_event_IncrementalAlterConfigs_result(answer.get());
        only_resource(items(|count| rd_kafka_IncrementalAlterConfigs_result_resources(result, count))).map(drop)
    }
}
