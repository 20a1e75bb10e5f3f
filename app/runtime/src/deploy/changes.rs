//! Makes changes to topics, and waits until the cluster shows them.

use std::time::Duration;

use potok_core::Failure;
use potok_core::log::{LiveTopic, Log, TopicChange};
use potok_core::plan::Plan;
use potok_core::system::{Instant, thread};

use super::report::Change;
use super::wanted::same;

/// How long a broker may take to hear of a change.
const PATIENCE: Duration = Duration::from_secs(5);

/// Makes those of the changes that are to topics, adds each to `done`, and brings `live` up to date.
pub(super) fn make<'a>(
    plan: &Plan,
    log: &dyn Log,
    changes: impl Iterator<Item = &'a Change>,
    live: &mut [Option<LiveTopic>],
    done: &mut Vec<Change>,
) -> Result<(), Failure> {
    let mut made = Vec::new();
    for change in changes {
        let Some((topic, asked)) = change.to_topic() else { continue };
        log.alter(topic, &asked, false)?;
        match &asked {
            TopicChange::Create(_) => tracing::info!(topic, "created a topic"),
            TopicChange::Widen(partitions) => tracing::info!(topic, partitions, "added partitions"),
            TopicChange::Configure(configs) => tracing::info!(topic, ?configs, "changed a topic's settings"),
        }
        if !done.contains(change) {
            done.push(change.clone());
        }
        made.push((topic, asked));
    }
    for (topic, live) in plan.topics.iter().zip(live) {
        for (name, asked) in made.iter().filter(|(name, _)| **name == *topic.name) {
            *live = Some(await_shown(log, name, asked)?);
        }
    }
    Ok(())
}

fn await_shown(log: &dyn Log, topic: &str, change: &TopicChange) -> Result<LiveTopic, Failure> {
    let began = Instant::now();
    loop {
        let is_late = began.elapsed() > PATIENCE;
        let shows = |live: &LiveTopic| match change {
            TopicChange::Create(_) => true,
            TopicChange::Widen(partitions) => live.partitions >= *partitions,
            // A broker may hide a setting, or spell it in a way of its own.
            TopicChange::Configure(configs) => {
                is_late
                    || configs.iter().all(|(name, value)| live.configs.get(name).is_some_and(|has| same(has, value)))
            }
        };
        match log.inspect(topic)?.filter(shows) {
            Some(live) => return Ok(live),
            None if is_late => return Err(Failure::Retry(format!("topic {topic} is not ready yet"))),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
}
