//! Writing and reading a pipeline's declared topics from outside it, in their formats.

mod produce;
mod tail;

use potok_config::suggest;
use potok_core::Failure;
use potok_core::log::{Log, TopicInfo};
use potok_core::plan::{Plan, TopicPlan};

pub use produce::Producer;
pub use tail::{Seen, Tail};

/// The topics that the spec declares.
pub fn declared(plan: &Plan) -> impl Iterator<Item = &TopicPlan> {
    let topics =
        plan.topics.iter().enumerate().filter(|(index, topic)| topic.stream.is_some() && !plan.is_ticks(*index));
    topics.map(|(_, topic)| topic)
}

/// The declared topic of this name, or of the stream of this name.
pub fn find<'a>(plan: &'a Plan, name: &str) -> Result<&'a TopicPlan, String> {
    let by_stream = || declared(plan).find(|topic| topic.stream.as_deref() == Some(name));
    declared(plan).find(|topic| *topic.name == *name).or_else(by_stream).ok_or_else(|| {
        let mend = suggest(name, declared(plan).map(|topic| &*topic.name));
        format!("the spec declares no topic or stream {name:?}; {mend}")
    })
}

fn existing(log: &dyn Log, topic: &TopicPlan) -> Result<TopicInfo, Failure> {
    let missing = || Failure::Stop(format!("topic {} does not exist yet; `apply` or `run` creates it", topic.name));
    log.describe(&topic.name)?.ok_or_else(missing)
}
