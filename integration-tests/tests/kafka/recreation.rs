//! Disks and groups that outlive their topics.

use potok_integration_tests::{Kafka, PARTITIONS};

use crate::fixtures::{Latest, REBUILDING};

/// Runs the pipeline, has `recreate` give a cluster without its topics, and comes back there with the first disk.
fn assert_old_disk_is_rebuilt(recreate: impl FnOnce(&Latest) -> Kafka) {
    let mut latest = Latest::new(&Kafka::shared());
    latest.write_rounds(1, 2 * Latest::KEYS);
    latest.finish(&mut latest.pipeline.instance("old").start());
    latest.start_over(&recreate(&latest));

    // The new changelog grows past the old disk's offsets, so that they alone do not give the change away.
    let mut other = latest.pipeline.instance("other").start();
    (0..6).for_each(|_| latest.step());
    other.stop();

    let mut old = latest.pipeline.instance("old").start();
    latest.write_rounds(1, 2 * Latest::KEYS);
    latest.finish(&mut old);
    old.await_event(REBUILDING);
}

#[test]
fn a_disk_from_another_cluster_is_rebuilt() {
    assert_old_disk_is_rebuilt(|_| Kafka::start());
}

#[test]
fn a_disk_from_an_earlier_changelog_is_rebuilt() {
    assert_old_disk_is_rebuilt(|latest| {
        let (kafka, name) = (&latest.pipeline.kafka, &latest.pipeline.name);
        kafka.delete_group(name);
        kafka.topics().iter().filter(|topic| topic.starts_with(name)).for_each(|topic| kafka.delete_topic(topic));
        kafka.clone()
    });
}

#[test]
fn offsets_without_their_changelog_stop_the_start() {
    let kafka = Kafka::shared();
    let mut latest = Latest::new(&kafka);
    let instance = latest.pipeline.instance("a");
    latest.finish(&mut instance.start());
    kafka.delete_topic(&latest.changelog);
    kafka.create_topic(&latest.changelog, PARTITIONS, &[("cleanup.policy", "compact")]);
    kafka.write(&latest.input.clone(), latest.round(Latest::KEYS));

    let mut process = instance.start();
    process.await_exit(1);
    process.await_event("changelog");
    latest.assert_final_output();
}
