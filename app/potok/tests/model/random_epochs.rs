//! A task's epochs, checkpoints and evictions, overlapped as a worker overlaps them.
//!
//! The test kit ends each of these before it begins the next, so this drives the engine itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use potok::prelude::*;
use potok_config::{Overrides, Spec};
use potok_core::engine::{Closed, Setup, Task};
use potok_core::log::{Fetched, TopicInfo};
use potok_core::plan::{Layout, Plan};
use potok_core::store::{Content, Store, Update};
use potok_core::{Position, Record, Records};
use potok_memory::MemoryStore;
use potok_runtime::Services;
use potok_schemas::Codec;

use crate::random_state::Script;
use crate::support::single;

const NOW: i64 = 1 << 40;

struct Driver {
    plan: Arc<Plan>,
    task: Task,
    store: Arc<MemoryStore>,
    input: Records<()>,
    closed: Option<Closed>,
    changelog: Update,
    out: Vec<(String, String)>,
}

fn start(plan: &Arc<Plan>, changelog: &Update) -> Result<(Task, Arc<MemoryStore>)> {
    let store = Arc::new(MemoryStore::default());
    store.write(changelog, true)?;
    let topic = TopicInfo {
        id: String::new(),
        partitions: 1,
        max_bytes: 1 << 20,
        compacted: true,
        tombstones_kept: 0,
        retention: None,
    };
    let layout = Arc::new(Layout { topics: vec![topic; plan.topics.len()], widths: vec![1] });
    let host = Arc::new(Services::new(plan, BTreeMap::new()));
    let setup = Setup { plan: plan.clone(), layout, partition: 0, store: store.clone(), lookups: Vec::new(), host };
    Ok((Task::new(setup)?, store))
}

impl Driver {
    fn new() -> Result<Self> {
        let yaml = format!("name: test\n{}", single("operate", "limits: { batch_size: 4 }"));
        let spec = Spec::parse(&yaml, "spec.yaml".as_ref(), &Overrides::default())?;
        let plan = Arc::new(Plan::new(spec, &|_| Ok(Codec::internal()), &BTreeMap::new())?);
        let (input, changelog) = Default::default();
        let (task, store) = start(&plan, &changelog)?;
        Ok(Self { plan, task, store, input, closed: None, changelog, out: Vec::new() })
    }

    fn batch(&mut self) -> Result<bool> {
        let inbox = &mut self.task.stages_mut()[0].inboxes_mut()[0];
        if inbox.wants_records() {
            let mut fetched = Records::default();
            let unread = (0..).zip(self.input.iter()).skip(inbox.position().map_or(0, |next| next.offset as usize));
            unread.for_each(|(offset, ((), record))| fetched.push(Position::at(offset), record));
            inbox.accept(&mut fetched, Fetched::CaughtUp(self.input.len() as i64));
        }
        Ok(self.task.run(0, NOW)?)
    }

    /// Confirms the epoch that is closed, and closes the open one.
    fn turn_over(&mut self) -> Result {
        self.confirm()?;
        if self.task.pending().any {
            self.closed = Some(self.task.close_epoch(NOW, true)?);
        }
        Ok(())
    }

    fn confirm(&mut self) -> Result {
        self.task.confirm();
        for shipment in self.closed.take().into_iter().flat_map(|closed| closed.shipments) {
            for (_, record) in shipment.records.iter() {
                if shipment.state_of.is_some() {
                    self.changelog.apply(&Content::Entries(None), record).unwrap();
                } else {
                    let text = Codec::internal().decode(record.value)?.unwrap();
                    self.out.push((String::from_utf8(record.key.unwrap().to_vec())?, text));
                }
            }
        }
        Ok(())
    }

    fn checkpoint(&mut self) -> Result {
        if !self.task.is_committing() && self.task.pending().bytes == 0 {
            self.store.write(&self.task.checkpoint()?, true)?;
        }
        Ok(())
    }
}

#[test]
fn overlapping_epochs_late_checkpoints_and_partial_evictions_lose_nothing() -> Result {
    for seed in 0..100 {
        let (mut rng, mut script, mut driver) = (Rng::with_seed(seed), Script::new(), Driver::new()?);
        for _ in 0..400 {
            let ((key, time, op), mut value) = (script.next(&mut rng), Vec::new());
            Codec::internal().encode(&op, &mut value)?;
            let (key, value) = (Some(key.as_bytes()), Some(&value[..]));
            driver.input.push((), Record { key, value, timestamp: time.millis(), ..Record::default() });
            match rng.u8(..60) {
                0..30 => _ = driver.batch()?,
                30..36 => driver.turn_over()?,
                36..40 => driver.confirm()?,
                40..43 => driver.turn_over().and_then(|()| driver.confirm()).and_then(|()| driver.checkpoint())?,
                43..47 => driver.checkpoint()?,
                47..55 => {
                    let memory = driver.task.memory();
                    driver.task.shrink([0, memory / 2, usize::MAX][rng.usize(..3)]);
                }
                55..59 => {
                    driver.closed = None;
                    driver.task.undo();
                }
                _ => (driver.closed, (driver.task, driver.store)) = (None, start(&driver.plan, &driver.changelog)?),
            }
        }
        while driver.batch()? || driver.batch()? {}
        driver.task.stages_mut()[0].inboxes_mut()[0].raise(NOW, NOW);
        while driver.batch()? {}
        driver.turn_over()?;
        driver.confirm()?;
        script.check(&driver.out, seed);
    }
    Ok(())
}
