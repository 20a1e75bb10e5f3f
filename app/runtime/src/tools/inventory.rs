//! Keeps the inventory, on which `plan` rests its refusals, in step with an edit.
//!
//! It is stored after the edit's transaction. If a tool is killed between the two, the same command finds the names still
//! listed, changes no entry, and stores it.

use std::collections::BTreeSet;

use potok_core::Failure;
use potok_core::format::entry::TableKind;
use potok_core::format::inventory::Inventory;
use potok_core::log::TopicInfo;
use potok_core::plan::Layout;

use super::snapshot::with_bounds;
use super::{Edit, Tools};
use crate::deploy;

/// What an edit does to tables.
#[derive(Default)]
pub(super) struct Books {
    /// The tables that the inventory had.
    listed: Vec<String>,
    pub(super) dropped: Vec<String>,
    pub(super) renamed: Vec<(String, String)>,
    /// Whether every key is now where the plan places it.
    pub(super) moved: bool,
}

impl Books {
    pub(super) fn new(inventory: Option<&Inventory>, changelog: Option<&TopicInfo>) -> Self {
        let current = inventory.filter(|inventory| changelog.is_some_and(|topic| topic.id == inventory.changelog));
        Self {
            listed: current.into_iter().flat_map(|inventory| inventory.tables.keys().cloned()).collect(),
            ..Self::default()
        }
    }

    pub(super) fn store(&self, tools: &Tools, layout: &Layout) -> Result<(), Failure> {
        deploy::edit_inventory(&tools.plan, &tools.log, |inventory| {
            self.dropped
                .iter()
                .flat_map(|table| with_bounds(table))
                .for_each(|table| drop(inventory.tables.remove(&table)));
            let renamed: Vec<_> =
                self.renamed.iter().flat_map(|(old, new)| with_bounds(old).zip(with_bounds(new))).collect();
            renamed.iter().for_each(|(old, new)| inventory.rename(old, new));
            for (table, (_, now)) in tools.plan.placements(layout) {
                let is_placed = self.moved || renamed.iter().any(|(_, new)| *new == table);
                // A key that has changed stays on record, so that it is still refused.
                if let Some(old) = inventory.tables.get_mut(&table).filter(|_| is_placed) {
                    old.partitions = old.partitions.map(|before| now.partitions.unwrap_or(before));
                    if now.is_repartitioned() && old.changed_key(&now).is_none() {
                        old.inputs = now.inputs;
                    }
                }
            }
            deploy::adopt(inventory, &tools.plan, layout);
        })
    }
}

impl Edit<'_> {
    /// The tables that have entries, or are listed as if they might. External state that has no field is out of reach.
    pub(super) fn known_tables(&self) -> Result<BTreeSet<String>, Failure> {
        let is_own = |table: &&String| match TableKind::of(table) {
            Some(TableKind::External) => self.tools.claimant(table).is_some(),
            kind => kind.is_some_and(|kind| kind != TableKind::Bounds),
        };
        Ok(self.snapshot.tables()?.into_iter().chain(self.books.listed.iter().filter(is_own).cloned()).collect())
    }
}
