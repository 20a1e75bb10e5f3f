//! One key's changes in the part of a task's state topics that a store lacks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use potok_core::format::entry;
use potok_core::log::{Consumer, Log};
use potok_core::store::{Content, Store, Update};
use potok_core::system::{Instant, thread};
use potok_core::{Failure, Record};

use crate::replica::Feed;
use crate::scan::scan;

/// How long a transaction that is open below the end is waited for. Its outputs may be visible already.
const OPEN_TRANSACTION: Duration = Duration::from_secs(2);
/// How many offsets pass between two looks at whether to give up.
const STRIDE: i64 = 1_024;
/// Changes are merged once they take this much, so that a key which changes often takes no more.
const MERGE_AT: usize = 1 << 20;

type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub(super) struct Tail<'a> {
    key: &'a [u8],
    /// What its entries' keys begin with.
    prefix: Vec<u8>,
    /// For each feed, the store's offset, if there is a store; and how far the feed has been read.
    began: Option<Vec<i64>>,
    reached: Vec<i64>,
    tables: BTreeMap<String, Changes>,
    room: usize,
}

impl<'a> Tail<'a> {
    pub(super) fn new(key: &'a [u8], began: Option<Vec<i64>>, room: usize) -> Self {
        let mut prefix = Vec::new();
        entry::put_key(&mut prefix, key);
        Self { key, prefix, reached: began.clone().unwrap_or_default(), began, tables: BTreeMap::new(), room }
    }

    pub(super) fn began(&self) -> Option<&[i64]> {
        self.began.as_deref()
    }

    pub(super) fn has_reached(&self, offsets: &[i64]) -> bool {
        self.reached.iter().zip(offsets).all(|(reached, offset)| reached >= offset)
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &String> {
        self.tables.keys()
    }

    /// Reads on, to the feeds' present ends.
    pub(super) fn read(
        &mut self,
        log: &dyn Log,
        consumer: &Arc<dyn Consumer>,
        feeds: &[Feed],
        check: &dyn Fn() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for (index, feed @ Feed { topic, partition, content, .. }) in feeds.iter().enumerate() {
            if index == self.reached.len() {
                self.reached.push(log.starts(topic, *partition..partition + 1)?[0]);
            }
            let (end, mut update) = (feed.end(log)?, Update::default());
            if end < self.reached[index] {
                return Err(Failure::Retry(format!("the local store is ahead of topic {topic}")));
            }
            let (mut checked, mut held_since) = (0, None);
            loop {
                self.reached[index] =
                    scan(consumer, (topic, *partition), self.reached[index]..end, |offset, record| {
                        if offset >= checked + STRIDE {
                            checked = offset;
                            check()?;
                        }
                        if self.concerns(content, &record) {
                            update.apply(content, record).map_err(Failure::Stop)?;
                        }
                        if update.size() > MERGE_AT { self.merge(std::mem::take(&mut update)) } else { Ok(()) }
                    })?;
                let held = held_since.get_or_insert_with(Instant::now).elapsed();
                if self.reached[index] >= end || held > OPEN_TRANSACTION {
                    break;
                }
                thread::sleep(Duration::from_millis(20));
            }
            self.merge(update)?;
        }
        Ok(())
    }

    fn concerns(&self, content: &Content, record: &Record<'_>) -> bool {
        match (content, record.key) {
            (Content::Plain(_), key) => key == Some(self.key),
            // A key that cannot be read is passed on, to be refused.
            (Content::Entries(_), key) => {
                entry::split_table(key.unwrap_or_default()).ok().is_none_or(|(_, key)| key.starts_with(&self.prefix))
            }
        }
    }

    fn merge(&mut self, update: Update) -> Result<(), Failure> {
        let size = |key: &[u8], value: Option<&[u8]>| 64 + key.len() + value.map_or(0, <[u8]>::len);
        for (table, changes) in update.sorted() {
            let table = self.tables.entry(table.to_owned()).or_default();
            for (key, value) in changes {
                let freed = table.remove(key).map_or(0, |old| size(key, old.as_deref()));
                self.room = self.room.saturating_add(freed);
                // A deletion matters only if there is a store that may have the entry.
                if value.is_some() || self.began.is_some() {
                    self.room = self.room.checked_sub(size(key, value)).ok_or_else(|| {
                        Failure::Stop("the key has too many entries to be read here; use `state get`".to_owned())
                    })?;
                    table.insert(key.to_vec(), value.map(<[u8]>::to_vec));
                }
            }
        }
        Ok(())
    }

    /// Visits the key's entries in a table, in order, for as long as `visit` returns true.
    pub(super) fn each(
        &self,
        table: &str,
        store: Option<&dyn Store>,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> bool,
    ) -> Result<(), Failure> {
        let changed = self.tables.get(table);
        let present = changed.into_iter().flatten().filter_map(|(key, value)| Some((&key[..], value.as_deref()?)));
        let (mut present, mut goes_on) = (present.peekable(), true);
        if let Some(store) = store {
            store.scan(table, &self.prefix, &mut |key, value| {
                key.starts_with(&self.prefix) && {
                    let mut earlier = std::iter::from_fn(|| present.next_if(|(each, _)| *each < key));
                    goes_on = earlier.all(|(key, value)| visit(key, value))
                        && (changed.is_some_and(|changed| changed.contains_key(key)) || visit(key, value));
                    goes_on
                }
            })?;
        }
        if goes_on {
            present.all(|(key, value)| visit(key, value));
        }
        Ok(())
    }
}
