//! Finding the nodes that give other outputs when they are run again.

use potok_config::Mode;
use potok_core::plan::{NodePlan, StagePlan};
use potok_core::{Records, Result};

use super::Scenario;
use super::compare;
use super::reference::{self, Manner, Reference};
use crate::diff::difference;
use crate::trouble::Trouble;
use crate::wire::{Wire, show_bytes};

/// Runs the pipeline twice on the same batches, the second time with another clock and with its functions made anew
/// for each. Fails if the first node of a stage to differ has a mode that forbids it, and returns the other such nodes.
pub(super) fn check(scenario: &Scenario) -> Result<Vec<String>> {
    let first = reference::run(scenario, None, Manner { traced: true, unsettled: false })?;
    let second = reference::run(scenario, Some(&first.history), Manner { traced: true, unsettled: true })?;
    let mut unsteady = Vec::new();
    for stage in &scenario.plan.stages {
        let differs = |node| Some((node, outputs(scenario, stage, node, [&first, &second])?));
        let Some((node, difference)) = stage.nodes.iter().find_map(differs) else { continue };
        let mode = match scenario.plan.spec.computations.get(node.computation()).map(|each| each.mode.value) {
            Some(Mode::Swift) => "swift",
            Some(Mode::Source) => "source",
            _ => {
                unsteady.push(node.id.clone());
                continue;
            }
        };
        return Err(Trouble::Differs(format!(
            "`{}` is not deterministic, and its mode `{mode}` needs that. On the same input, a second run's {}\nhelp: make \
             its outputs depend only on its input, parameters and state, and not on the clock, random numbers, a hash \
             map's order or a `Local` field; or use the mode `transform`",
            node.id, difference,
        ))
        .into());
    }
    Ok(unsteady)
}

fn outputs(scenario: &Scenario, stage: &StagePlan, node: &NodePlan, runs: [&Reference; 2]) -> Option<String> {
    node.outputs().find_map(|edge| {
        let wire = Wire::of(&scenario.plan, &stage.streams[edge]).ok()?;
        let [first, second] = runs.map(|run| match wire.topic {
            Some(topic) => {
                let mut records = Records::default();
                run.history.records(topic).for_each(|(partition, record)| records.push(partition, record));
                records
            }
            None => run.streams.get(&wire.name).cloned().unwrap_or_default(),
        });
        // The order between keys counts too, since message ids follow it. Only merged inputs can be batched otherwise.
        let keys =
            |records: &Records<u32>| records.iter().map(|(_, record)| show_bytes(record.key)).collect::<Vec<_>>();
        let (ordered, name) = (stage.inputs.len() == 1, wire.name.clone());
        let order = difference(&keys(&first), &keys(&second)).filter(|_| ordered);
        let order = order.map(|lines| format!("`{name}` has its keys in another order (- wanted, + got):\n{lines}"));
        compare::stream(scenario, wire, &[first], &second, ordered).map(|difference| difference.text).or(order)
    })
}
