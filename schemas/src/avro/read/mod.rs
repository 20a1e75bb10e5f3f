//! A serde deserializer that follows a [`Plan`].

mod compound;
mod datum;
mod logical;
mod skip;
mod value;

use self::datum::Datum;
use super::plan::{Plan, RecordStep, StepId};
use super::wire::Input;
use super::{MAX_DEPTH, too_deep};
use crate::error::Fault;

// A `null`, an empty record and a default take no bytes, so a record's size alone does not bound what it can claim.
const SPARE_ITEMS: u64 = 65_536;
const SPARE_FIELDS: usize = 262_144;
const FIELDS_PER_BYTE: usize = 16;

pub(super) struct Reader<'a> {
    plan: &'a Plan,
    input: Input<'a>,
    depth: u32,
    /// JSON has no numbers that are not finite, so for it they are text.
    for_json: bool,
    items_left: u64,
    fields_left: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn new(plan: &'a Plan, body: &'a [u8]) -> Self {
        let (items_left, fields_left) = (body.len() as u64 + SPARE_ITEMS, body.len() * FIELDS_PER_BYTE + SPARE_FIELDS);
        Reader { plan, input: Input(body), depth: 0, for_json: false, items_left, fields_left }
    }

    #[inline]
    pub(super) fn root(&mut self) -> Datum<'_, 'a> {
        self.datum(0)
    }

    pub(super) fn root_for_json(&mut self) -> Datum<'_, 'a> {
        self.for_json = true;
        self.root()
    }

    #[inline]
    pub(super) fn unread(&self) -> usize {
        self.input.0.len()
    }

    #[inline]
    fn datum(&mut self, step: StepId) -> Datum<'_, 'a> {
        Datum { step: &self.plan[step], reader: self }
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    #[inline]
    fn count_fields(&mut self, record: &RecordStep) -> Result<(), Fault> {
        let left = self.fields_left.checked_sub(record.cost);
        self.fields_left = left.ok_or_else(|| Fault::new("the record stands for more fields than it can hold"))?;
        Ok(())
    }
}
