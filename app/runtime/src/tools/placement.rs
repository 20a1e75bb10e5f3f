//! The task that a key's state belongs in.

use potok_core::format::partition_of;
use potok_core::plan::{Layout, StatePlan};

use super::Tools;
use super::shape::is_repartitioned;

/// A partition, and the number of partitions that it was one of.
pub(super) type Origin = (u32, u32);

impl Tools {
    /// The task that gets a key's messages. Where the key lay before tells whether the input's producers place keys as
    /// Java's does; if they do not, the key can only stay where it is.
    pub(super) fn place(
        &self,
        state: &StatePlan,
        layout: &Layout,
        key: &[u8],
        origin: Option<Origin>,
    ) -> Result<u32, String> {
        let width = layout.widths[state.stage];
        match origin {
            Some((partition, _)) if state.by_partition && partition < width => Ok(partition),
            _ if state.by_partition => {
                Err(format!("`{}` is kept by partition, and needs a `partition` below {width}", state.name()))
            }
            Some((partition, of))
                if partition_of(key, of) != partition && !is_repartitioned(&self.plan.stages[state.stage]) =>
            {
                if of == width {
                    return Ok(partition);
                }
                Err(format!(
                    "key {} is in partition {partition} of {of}, where Java's producer would not put it, so its place among \
                     {width} is not known. Set `repartition: true` on the input's stream, and Potok will place the keys itself",
                    potok_core::engine::printable(key)
                ))
            }
            _ => Ok(partition_of(key, width)),
        }
    }
}
