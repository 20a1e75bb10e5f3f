//! Why the group rebalanced. Kafka does not tell its members, so a copy goes by what happened to it.

use super::{Rebalance, RebalanceCause};

/// Moving a task between two copies takes two rounds, at most this many milliseconds apart.
const SECOND_ROUND: i64 = 15_000;

pub(crate) struct Causes {
    /// Why the copy is joining, while it is.
    joining: Option<RebalanceCause>,
    lost: Vec<u32>,
    /// The last rebalance, if a second round may belong to it.
    first_round: Option<Rebalance>,
}

impl Causes {
    pub(crate) fn new(has_joined_before: bool) -> Self {
        let cause = if has_joined_before { RebalanceCause::TopicsChanged } else { RebalanceCause::Started };
        Self { joining: Some(cause), lost: Vec::new(), first_round: None }
    }

    pub(crate) fn lose_seat(&mut self) {
        self.joining.get_or_insert(RebalanceCause::SessionLost);
    }

    pub(crate) fn lose(&mut self, task: u32) {
        self.lost.push(task);
    }

    /// The rebalance that a new generation ends, and whether that was its second round.
    pub(crate) fn conclude(&mut self, gained: Vec<u32>, at: i64) -> (Rebalance, bool) {
        use RebalanceCause::{CopyJoined, CopyLeft, GroupChanged};
        let cause = self.joining.take().unwrap_or(match (&self.lost[..], &gained[..]) {
            ([], []) => GroupChanged,
            ([], _) => CopyLeft,
            _ => CopyJoined,
        });
        let rebalance = Rebalance { at, cause, gained, lost: std::mem::take(&mut self.lost) };
        let continues = |first: &Rebalance| match first.cause {
            CopyJoined | GroupChanged => cause == GroupChanged,
            // The copy has joined with empty hands, and now gets what the others gave up.
            _ => cause == CopyLeft && first.gained.is_empty(),
        };
        match self.first_round.take().filter(|first| at - first.at <= SECOND_ROUND && continues(first)) {
            Some(first) => (Rebalance { cause: first.cause, lost: first.lost, ..rebalance }, true),
            None => (self.first_round.insert(rebalance).clone(), false),
        }
    }
}

#[cfg(test)]
mod tests {
    use RebalanceCause::*;

    use super::*;

    fn round(causes: &mut Causes, lost: &[u32], gained: &[u32], at: i64) -> (RebalanceCause, bool) {
        lost.iter().for_each(|task| causes.lose(*task));
        let (rebalance, second) = causes.conclude(gained.to_vec(), at);
        (rebalance.cause, second)
    }

    #[test]
    fn both_rounds_of_a_join_are_one_rebalance_on_either_side() {
        let (old, new) = (&mut Causes::new(false), &mut Causes::new(false));
        assert_eq!(round(old, &[], &[0, 1], 0), (Started, false));
        assert_eq!([round(old, &[1], &[], 1), round(new, &[], &[], 1)], [(CopyJoined, false), (Started, false)]);
        assert_eq!([round(old, &[], &[], 2), round(new, &[], &[1], 2)], [(CopyJoined, true), (Started, true)]);
        assert_eq!(round(new, &[], &[0], 3), (CopyLeft, false));
    }

    #[test]
    fn a_spare_copy_that_gets_tasks_later_has_taken_them_over() {
        let spare = &mut Causes::new(true);
        assert_eq!(round(spare, &[], &[], 0), (TopicsChanged, false));
        assert_eq!(round(spare, &[], &[0], SECOND_ROUND + 1), (CopyLeft, false));
        spare.lose_seat();
        assert_eq!(round(spare, &[0], &[0], SECOND_ROUND + 2), (SessionLost, false));
    }
}
