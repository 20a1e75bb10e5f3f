//! What the broker forgets while a pipeline is idle.

use std::time::Duration;

use potok_integration_tests::{Kafka, assert_holds, wait_until};

use crate::fixtures::Latest;

#[test]
fn work_goes_on_once_transactional_ids_and_offsets_have_expired() {
    let settings = [
        ("transactional.id.expiration.ms", 2_000),
        ("transaction.remove.expired.transaction.cleanup.interval.ms", 500),
        ("producer.id.expiration.ms", 2_000),
        ("producer.id.expiration.check.interval.ms", 500),
        ("offsets.retention.minutes", 1),
        ("offsets.retention.check.interval.ms", 500),
    ];
    let kafka =
        settings.into_iter().fold(Kafka::options(), |options, (name, value)| options.setting(name, value)).start();
    let (mut idle, mut stopped) = (Latest::new(&kafka), Latest::new(&kafka));
    let mut process = idle.pipeline.instance("a").start();
    idle.step();
    stopped.write_round();
    stopped.pipeline.instance("a").run_to_end(0);
    stopped.pipeline.instance("a").wipe();

    // A minute is the least that the broker allows.
    assert_holds("the idle copy lives", Duration::from_secs(50), || process.is_running());
    for latest in [&idle, &stopped] {
        let committed = || kafka.committed(&latest.pipeline.name, &latest.input);
        wait_until("the offsets to expire", || committed().iter().all(|offset| *offset <= 0));
    }
    idle.finish(&mut process);
    let mut process = stopped.pipeline.instance("a").start();
    stopped.finish(&mut process);
}
