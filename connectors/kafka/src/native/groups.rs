//! A question about any group.

use std::ffi::CString;
use std::time::Duration;

use rdkafka::bindings::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS;
use rdkafka::bindings::*;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::admin::{Request, items};
use super::check;
use crate::reporter::Reporter;

/// The number of a group's members.
pub(crate) fn count_members(client: &Client<Reporter>, group: &str, timeout: Duration) -> Result<usize, Code> {
    let request = Request::new(client, RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS, timeout)?;
    let name = CString::new(group).map_err(|_| Code::InvalidGroupId)?;
    // SAFETY: the request copies its arguments, and all that is read from the answer lives as long as its event.
    unsafe {
        let answer = request
            .answer(|client, options, to| rd_kafka_DescribeConsumerGroups(client, &mut name.as_ptr(), 1, options, to));
        let answer = answer.map_err(|denial| denial.code)?;
        let result = rd_kafka_event_DescribeConsumerGroups_result(answer.get());
        let described =
            *items(|count| rd_kafka_DescribeConsumerGroups_result_groups(result, count)).first().ok_or(Code::Fail)?;
        check(rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(described)))?;
        Ok(rd_kafka_ConsumerGroupDescription_member_count(described))
    }
}
