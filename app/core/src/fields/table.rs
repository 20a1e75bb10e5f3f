//! A field's way to its entries in the store: reading, encoding and expiry.

use std::sync::Arc;

use potok_config::Clock;
use potok_schemas::{Codec, CodecError};

use super::Binding;
use crate::engine::{Context, FaultKind, NO_SLOT, Patrol, Slot, printable};
use crate::format::entry::{self, NEVER};
use crate::plan::TablePlan;
use crate::{At, Error, Message, Result};

/// A decoded entry.
pub(super) struct Loaded<T> {
    pub(super) value: T,
    pub(super) expires: i64,
    /// Its encoded length.
    pub(super) length: usize,
}

pub(super) struct Table {
    pub(super) plan: Arc<TablePlan>,
    codec: Option<Codec>,
    began_empty: bool,
    sweeper: Option<Patrol>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Table {
    pub(super) fn new(binding: &Binding<'_>, plan: &Arc<TablePlan>) -> Self {
        Self {
            plan: plan.clone(),
            codec: plan.external.as_ref().map(|(_, codec)| codec.clone()),
            began_empty: !binding.stored.contains_key(&plan.name),
            sweeper: plan.sweep_every().map(|period| Patrol::new(period, vec![plan.name.clone()])),
            key: Vec::new(),
            value: Vec::new(),
        }
    }

    /// Sets `self.key` to the start of the key's entries. False if memory holds all that the store does.
    fn seek(&mut self, at: At<'_>) -> Result<bool> {
        if at.turn.stamp.slot == NO_SLOT {
            return Err(Error::bad_record(format_args!("{} needs a key, and there is none", self.plan.label)));
        }
        if self.began_empty && !at.cx.has_evicted {
            return Ok(false);
        }
        self.key.clear();
        entry::put_key(&mut self.key, at.cx.keys.get(at.turn.stamp.slot));
        Ok(true)
    }

    pub(super) fn load<T: Message>(&mut self, at: At<'_>, subkey: &[u8]) -> Result<Option<Loaded<T>>> {
        if !self.seek(at)? {
            return Ok(None);
        }
        self.key.extend_from_slice(subkey);
        if !at.cx.store.get(&self.plan.name, &self.key, &mut self.value).map_err(Error::retry)? {
            return Ok(None);
        }
        decode(&self.plan.label, at.key(), self.codec.as_mut(), &self.value)
    }

    /// Visits the subkey and value of each of the key's stored entries, for as long as `visit` returns true.
    pub(super) fn scan(&mut self, at: At<'_>, mut visit: impl FnMut(&[u8], &[u8]) -> bool) -> Result {
        if !self.seek(at)? {
            return Ok(());
        }
        at.cx.store.scan_key(&self.plan.name, &self.key, &mut visit).map(drop).map_err(Error::retry)
    }

    /// Encodes an entry into a buffer that the next call reuses. `None` deletes the entry.
    #[inline]
    pub(super) fn encode<T: Message>(
        &mut self,
        value: Option<&T>,
        expires: i64,
    ) -> Result<(&TablePlan, Option<&[u8]>)> {
        let Some(value) = value else { return Ok((&self.plan, None)) };
        self.value.clear();
        entry::put_header(&mut self.value, expires);
        let written = match &mut self.codec {
            Some(codec) => codec.encode(value, &mut self.value),
            None => potok_schemas::encode_internal(value, &mut self.value).map(|()| true),
        };
        let present = written.map_err(|error| {
            failure(error, FaultKind::BadRecord, format_args!("{} cannot be written", self.plan.label))
        })?;
        Ok((&self.plan, present.then_some(&self.value)))
    }

    #[inline]
    pub(super) fn expires(&self) -> bool {
        self.plan.ttl.is_some()
    }

    /// The time on the clock that entries expire by.
    pub(super) fn now(&self, at: At<'_>) -> i64 {
        self.plan.ttl.map_or(i64::MIN, |(clock, _)| read_clock(clock, at))
    }

    /// When an entry that is written now expires.
    #[inline]
    pub(super) fn expiry(&self, at: At<'_>) -> i64 {
        match self.plan.ttl {
            None => NEVER,
            Some((Clock::EventTime, ttl)) => at.time().max(at.watermark()).millis().saturating_add(ttl),
            Some((_, ttl)) => at.cx.now.saturating_add(ttl),
        }
    }

    /// Looks at the next few stored entries, and returns the key and subkey of each that has expired. Memory may
    /// hold a newer value, so the caller looks again.
    pub(super) fn overdue(&mut self, cx: &mut Context) -> Result<Vec<(Slot, Vec<u8>)>> {
        let now = self.now(At { turn: cx.upkeep_turn(NO_SLOT), cx });
        let Some(sweeper) = &mut self.sweeper else { return Ok(Vec::new()) };
        let mut overdue = Vec::new();
        sweeper.pass_entries(cx, |key, value| {
            if entry::split_header(value).is_ok_and(|(expires, _)| expires <= now) {
                let (key, subkey) = entry::split_key(key);
                overdue.push((key, subkey.to_vec()));
            }
        })?;
        Ok(overdue.into_iter().map(|(key, subkey)| (cx.keys.slot(&key, cx.batch), subkey)).collect())
    }
}

pub(super) fn read_clock(clock: Clock, at: At<'_>) -> i64 {
    if clock == Clock::EventTime { at.watermark().millis() } else { at.cx.now }
}

/// Decodes a stored value, which is in a topic's format if there is a codec.
pub(super) fn decode<T: Message>(
    label: &str,
    key: Option<&[u8]>,
    codec: Option<&mut Codec>,
    stored: &[u8],
) -> Result<Option<Loaded<T>>> {
    let decoded = entry::split_header(stored).map_err(CodecError::Bad).and_then(|(expires, content)| {
        let value = match codec {
            Some(codec) => codec.decode(Some(content))?,
            None => Some(potok_schemas::decode_internal(content)?),
        };
        Ok(value.map(|value| Loaded { value, expires, length: content.len() }))
    });
    decoded.map_err(|error| {
        let (key, name) = (printable(key.unwrap_or_default()), std::any::type_name::<T>());
        failure(error, FaultKind::Stop, format_args!("{label} of key {key} does not decode as `{name}`"))
    })
}

#[cold]
fn failure(error: CodecError, kind: FaultKind, what: std::fmt::Arguments<'_>) -> Error {
    match error {
        CodecError::Bad(cause) => Error::new(Some(kind), format!("{what}: {cause}")),
        CodecError::Retry(cause) => Error::retry(cause),
    }
}

/// A guess at the heap memory of a decoded value, from its encoded length.
pub(super) fn weight<T>(length: usize) -> u32 {
    if std::mem::needs_drop::<T>() { u32::try_from(16 + length + length / 2).unwrap_or(u32::MAX) } else { 0 }
}
