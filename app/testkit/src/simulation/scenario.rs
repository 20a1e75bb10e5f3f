//! What a simulation takes from a pipeline under test.

use std::collections::BTreeMap;
use std::sync::Arc;

use potok_config::{Guarantee, Span};
use potok_core::plan::{DynamicValues, Layout, Plan};
use potok_core::{Records, Shared};

use crate::Pipeline;
use crate::trouble::{Checked, Trouble};

pub(super) struct Scenario {
    pub(super) plan: Arc<Plan>,
    pub(super) layout: Arc<Layout>,
    pub(super) services: BTreeMap<String, Shared>,
    pub(super) values: DynamicValues,
    /// What the test wrote to each topic, with the partitions.
    pub(super) sent: Vec<Records<u32>>,
    /// The wall clock at the start. It is later than the test's, which has stamped the input.
    pub(super) clock: i64,
}

impl Scenario {
    pub(super) fn of(pipeline: &Pipeline) -> Checked<Self> {
        let cluster = &pipeline.cluster;
        let mut plan = Plan::clone(&cluster.plan);
        if plan.spec.guarantee != Guarantee::ExactlyOnce {
            let message = "under `at_least_once` a fault may repeat any input, so no result would be wrong";
            return Err(Trouble::misuse(message, "simulate the pipeline with `guarantee: exactly_once`"));
        }
        // What an idle partition's time does is a matter of timing.
        plan.spec.time.idle_after = Span::from_millis(i64::MAX / 4);
        let sent: Vec<_> = cluster.log.topics.iter().map(|topic| topic.sent.clone()).collect();
        let generators = || plan.inputs().filter_map(|(_, input)| input.ticks.as_ref());
        if let Some(ticks) = generators().find(|ticks| ticks.count.is_none() || ticks.start.is_none()) {
            let message = format!("what `{}` generates depends on the clock", ticks.node);
            return Err(Trouble::misuse(message, "give it a `count` and a `start`"));
        }
        if plan.inputs().all(|(_, input)| sent[input.topic].is_empty() && input.ticks.is_none()) {
            return Err(Trouble::misuse("the pipeline has no input to simulate", "send it records first"));
        }
        let (layout, services, values) =
            (cluster.layout.clone(), cluster.options.services.clone(), cluster.values.clone());
        Ok(Self { plan: Arc::new(plan), layout, services, values, sent, clock: cluster.now + 1_000 })
    }

    pub(super) fn partitions(&self) -> u32 {
        self.layout.tasks()
    }
}
