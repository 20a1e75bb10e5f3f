//! What the runtime relies on in a log. Each case runs on Kafka and on the log in memory, so that simulations, which
//! run on the second, cannot drift from the first.

mod bench;
mod groups;
mod subjects;
mod topics;
mod transactions;

macro_rules! contract {
    ($($module:ident::$case:ident,)+) => {
        contract!(@on on_kafka, OnKafka, $($module::$case)+);
        contract!(@on in_memory, InMemory, $($module::$case)+);
    };
    (@on $name:ident, $subject:ident, $($module:ident::$case:ident)+) => {
        mod $name {
            $(#[test]
            fn $case() {
                super::$module::$case(&super::bench::Bench::new(super::subjects::$subject::new));
            })+
        }
    };
}

contract! {
    topics::a_topic_is_created_once_and_only_grows,
    topics::a_recreated_topic_has_another_id,
    topics::records_come_back_whole_and_in_order,
    topics::a_reader_outside_the_partition_is_out_of_range,
    topics::compaction_keeps_offsets_and_each_keys_last_record,
    topics::compaction_drops_old_tombstones_without_a_word,
    transactions::a_commit_has_records_a_marker_and_the_commit_record,
    transactions::an_open_transaction_holds_back_readers_and_the_stable_record,
    transactions::an_aborted_transaction_leaves_only_offsets,
    transactions::a_new_producer_fences_the_last_of_its_name,
    transactions::a_transaction_that_outlasts_its_timeout_is_aborted,
    groups::a_task_is_revoked_before_another_member_gets_it,
    groups::an_old_generation_is_refused_before_it_writes,
    groups::a_commit_is_not_checked_for_whose_task_it_is,
    groups::a_member_that_leaves_hands_its_tasks_on,
    groups::a_silent_member_loses_its_tasks_and_cannot_commit,
    groups::a_second_member_of_one_name_takes_the_seat,
}
