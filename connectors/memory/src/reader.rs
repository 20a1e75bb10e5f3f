//! Reading committed records.

use std::sync::Arc;

use potok_core::log::{Consumer, Fetched, Reader};
use potok_core::system::thread;
use potok_core::{Failure, Position, Records};

use crate::{MemoryLog, Supply};

impl Consumer for MemoryLog {
    fn open(self: Arc<Self>, topic: &str, partition: u32, from: Option<i64>) -> Result<Box<dyn Reader>, Failure> {
        let mut cluster = self.cluster();
        let (id, found) = (cluster.new_id(), cluster.partition(topic, partition)?);
        found.readers.insert(id, thread::current());
        let next = from.unwrap_or(found.offsets.start);
        Ok(Box::new(Cursor { log: (*self).clone(), id, topic: topic.to_owned(), partition, next }))
    }
}

struct Cursor {
    log: MemoryLog,
    id: u64,
    topic: String,
    partition: u32,
    next: i64,
}

impl Reader for Cursor {
    fn fetch(&mut self, into: &mut Records<Position>, most: usize) -> Result<Fetched, Failure> {
        let most = self.log.network.as_ref().map_or(most, |network| network.deliver(most));
        if most == 0 {
            return Ok(Fetched::More);
        }
        let mut cluster = self.log.cluster();
        let partition = cluster.partition(&self.topic, self.partition)?;
        if self.next < partition.offsets.start || self.next > partition.offsets.end {
            return Ok(Fetched::OutOfRange);
        }
        self.next = partition.read(self.next, most, into);
        Ok(match partition.supply {
            Supply::Live if self.next >= partition.stable_end() => Fetched::CaughtUp(self.next),
            Supply::Ended if self.next == partition.offsets.end => Fetched::Ended(self.next),
            _ => Fetched::More,
        })
    }

    fn known_end(&self) -> Option<i64> {
        Some(self.log.cluster().partition(&self.topic, self.partition).ok()?.offsets.end)
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        if let Ok(partition) = self.log.cluster().partition(&self.topic, self.partition) {
            partition.readers.remove(&self.id);
        }
    }
}
