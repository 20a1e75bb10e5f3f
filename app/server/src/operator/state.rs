//! A key's state, from the copy that owns its task, or else from that task's partition of the changelog.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use potok_core::Failure;
use potok_runtime::tools::{KeyEntries, KeyLimits, KeyReader};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Operator, Peer};
use crate::Refusal;
use crate::routes::PEER_STATE;

/// What a query with a limit gets at most: entries of each state, their stored size, and JSON in all.
pub(crate) const MOST_ENTRIES: usize = 1_000;
const MOST_OF_STATE: usize = 1 << 20;
const MOST_IN_ALL: usize = 16 << 20;
/// And what it may take.
const MOST_MEMORY: usize = 16 << 20;
const READ_WITHIN: Duration = Duration::from_secs(25);

/// What to read.
#[derive(Debug, Clone, Default)]
pub struct KeyQuery {
    /// The key.
    pub key: Vec<u8>,
    /// Only these states, nodes or computations; with none, all.
    pub names: Vec<String>,
    /// Only this partition.
    pub partition: Option<u32>,
    /// The most entries of each state. Without a limit, neither is there one on size or time.
    pub limit: Option<usize>,
}

/// What a key has.
#[derive(Debug, Serialize, ToSchema)]
pub struct KeyState {
    /// Each state in which it has entries.
    pub states: Vec<KeyEntries>,
    /// The partitions that were read.
    pub partitions: Vec<u32>,
    /// The copies that answered as their owners. Any other partition was read from the changelog.
    pub owners: BTreeSet<String>,
}

impl Operator {
    /// A key's state and timers, as of each task's last commit.
    pub fn key_state(&self, query: &KeyQuery) -> Result<KeyState, Refusal> {
        let (began, reader) = (Instant::now(), self.key_reader(query)?);
        let wanted = match &query.names[..] {
            [] => None,
            names => Some(self.with_control(|control| {
                reader.select(control, names).map_err(|failure| Refusal::Missing(failure.to_string()))
            })?),
        };
        // The state is there whether or not a copy can be found.
        let (copies, mut partitions, mut size) = (self.copies().unwrap_or_default(), Vec::new(), 0);
        let mut owners = BTreeSet::new();
        let mut read = |task| {
            partitions.push(task);
            let owner = copies.iter().find(|copy| copy.owns(task));
            let theirs = owner.and_then(|owner| self.ask_owner(owner, task, query));
            let answers = owner.filter(|owner| theirs.is_some() || owner.contact.is_none());
            owners.extend(answers.map(|owner| owner.instance.clone()));
            let found = theirs.map_or_else(|| self.read_here(&reader, task, query, began), Ok)?;
            size += found.iter().flat_map(|state| &state.entries).map(|entry| entry.get().len()).sum::<usize>();
            if query.limit.is_some() && size > MOST_IN_ALL {
                let mend = "give a `partition` or a lower `limit`, or use `state get`";
                return Err(Refusal::Invalid(format!("the key has more than {} MiB; {mend}", MOST_IN_ALL >> 20)));
            }
            Ok(found)
        };
        let mut states = match query.partition {
            Some(task) => read(task)?,
            None => reader.search(&query.key, read)?,
        };
        states.retain(|each| wanted.as_ref().is_none_or(|wanted| wanted.contains(&each.state)));
        Ok(KeyState { states, partitions, owners })
    }

    /// A key's state in the query's partition, without asking any other copy.
    pub(crate) fn key_state_here(&self, query: &KeyQuery) -> Result<Vec<KeyEntries>, Refusal> {
        let task = query.partition.ok_or_else(|| Refusal::Invalid("give a `partition`".to_owned()))?;
        self.read_here(&self.key_reader(query)?, task, query, Instant::now())
    }

    fn key_reader(&self, query: &KeyQuery) -> Result<KeyReader, Refusal> {
        let reader = KeyReader::new(self.plan.clone(), self.log.clone())?;
        if query.partition.is_some_and(|partition| partition >= reader.tasks()) {
            return Err(Refusal::Invalid(format!("the partition must be below {}", reader.tasks())));
        }
        Ok(reader)
    }

    /// Returns `None` if the owner is this copy, or the changelog has to be read after all.
    fn ask_owner(&self, owner: &Peer, task: u32, query: &KeyQuery) -> Option<Vec<KeyEntries>> {
        let (key, limit) = (hex::encode(&query.key), query.limit.unwrap_or(MOST_ENTRIES));
        let path = format!("{PEER_STATE}?partition={task}&limit={limit}&key_hex={key}");
        let found = self.peers.ask::<Vec<KeyEntries>>(owner.contact.as_ref()?, &path, READ_WITHIN);
        let found = found.inspect_err(|cause| tracing::debug!(task, "the owner did not give a key's state: {cause}"));
        found.ok().filter(|found| query.limit.is_some() || found.iter().all(|state| !state.cut))
    }

    fn read_here(
        &self,
        reader: &KeyReader,
        task: u32,
        query: &KeyQuery,
        began: Instant,
    ) -> Result<Vec<KeyEntries>, Refusal> {
        let limited = |entries| KeyLimits { entries, bytes: MOST_OF_STATE, memory: MOST_MEMORY };
        let check = || {
            if self.closed.load(Ordering::SeqCst) {
                Err(Failure::Retry("this copy is stopping".to_owned()))
            } else if query.limit.is_some() && began.elapsed() > READ_WITHIN {
                Err(Failure::Retry(format!(
                    "no copy that answers has task {task} restored, and its changelog takes too long to read; use `state get`"
                )))
            } else {
                Ok(())
            }
        };
        let store = || self.local.as_ref()?.stores.task(task);
        Ok(reader.read((task, &query.key), query.limit.map_or(KeyLimits::NONE, limited), &store, &check)?)
    }
}
