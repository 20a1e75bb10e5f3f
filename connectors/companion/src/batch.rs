//! Inputs, and the state that they can reach, as columns.

use foldhash::HashMap;
use potok_core::engine::{Offer, Slot};
use potok_core::{At, Timestamp};
use potok_schemas::{Packed, encode_internal};
use serde_bytes::Bytes;

use crate::node::{Arrival, Remote};
use crate::protocol::{Batch, Values};

/// A batch ends with the input that takes it past this size.
const BATCH_BYTES: usize = 16 << 20;

/// What is known of the batch that was sent last.
#[derive(Default)]
pub(crate) struct Lineup {
    /// Each input's place in the offer. A tombstone that the function does not take is left out.
    places: Vec<usize>,
    groups: HashMap<Slot, u32>,
    /// For each group, the watermark at which its state may have expired.
    expiries: Vec<Timestamp>,
}

impl Lineup {
    /// The place in the offer of an input that the companion names.
    #[inline]
    pub(crate) fn place(&self, input: u32) -> Result<usize, &'static str> {
        self.places.get(input as usize).copied().ok_or("it names an input that the batch lacks")
    }
}

impl Remote {
    /// The first of the offer's inputs, and how many of them that is.
    pub(crate) fn batch(&mut self, offer: &Offer<'_, Arrival>) -> (Batch, usize) {
        let function = self.declared.function;
        let Lineup { places, groups, expiries } = &mut self.lineup;
        places.clear();
        groups.clear();
        expiries.clear();
        let lists = |count: usize| vec![Values::default(); count];
        let mut batch = Batch {
            states: lists(self.states.len()),
            timers: lists(self.timers.len()),
            lookups: lists(self.lookups.len()),
            horizons: offer.horizons.to_vec(),
            now: offer.at(0).now().millis(),
            epoch: offer.at(0).epoch(),
            ..Batch::default()
        };
        let [mut keys, mut values, mut headers, mut sources] = <[Values; 4]>::default();
        let (mut sent, mut has_watermarks) = (0, false);
        for (input, at, slot) in offer.inputs() {
            let (port, value, watermark) = (usize::from(input.port), input.value.bytes(), at.watermark());
            if value.is_none() && function.inputs.get(port).is_some_and(|input| !input.tombstones) {
                sent += 1;
                continue;
            }
            if !(self.states.is_empty() && self.timers.is_empty()) {
                let group = *self.lineup.groups.entry(slot).or_insert(self.lineup.expiries.len() as u32);
                if !self.join_group(group as usize, at, watermark, &mut batch) {
                    break;
                }
                batch.groups.extend_from_slice(&group.to_le_bytes());
            }
            self.lineup.places.push(sent);
            sent += 1;
            batch.ports.push(input.port);
            keys.push(at.key());
            values.push(value.filter(|_| port < function.inputs.len() + function.timers.len()));
            batch.times.extend_from_slice(&at.time().millis().to_le_bytes());
            batch.watermarks.extend_from_slice(&watermark.millis().to_le_bytes());
            has_watermarks |= watermark != Timestamp::MIN;
            push_headers(&mut headers, at);
            if function.reads_ids {
                batch.ids.extend_from_slice(&at.id().0.to_be_bytes());
            }
            if function.reads_sources {
                push_source(&mut sources, at);
            }
            for ((lookup, declared), values) in self.lookups.iter_mut().zip(&function.lookups).zip(&mut batch.lookups) {
                if !declared.on_demand {
                    values.push(lookup.get(at).as_ref().and_then(Packed::bytes));
                }
            }
            let lists = [&keys, &values, &headers].into_iter().chain(&batch.states).chain(&batch.timers);
            if lists.chain(&batch.lookups).map(|list| list.data.len()).sum::<usize>() > BATCH_BYTES {
                break;
            }
        }
        if !has_watermarks {
            batch.watermarks = Vec::new();
        }
        let headers = if headers.data.is_empty() { Values::default() } else { headers };
        (
            Batch { keys: Some(keys), values: Some(values), headers: Some(headers), sources: Some(sources), ..batch },
            sent,
        )
    }

    /// Adds a new group's state. Returns false if the input has to wait, since its state may expire before it.
    #[inline]
    fn join_group(&mut self, group: usize, at: At<'_>, watermark: Timestamp, batch: &mut Batch) -> bool {
        let expiries = &mut self.lineup.expiries;
        if group == expiries.len() {
            expiries.push(Timestamp::MAX);
            for (state, values) in self.states.iter_mut().zip(&mut batch.states) {
                values.push(state.get(at).and_then(Packed::bytes));
            }
            for (timer, values) in self.timers.iter_mut().zip(&mut batch.timers) {
                values.push_with(|out| timer.pending(at).for_each(|due| out.extend(due.millis().to_le_bytes())));
            }
        } else if expiries[group] <= watermark && expiries[group] != Timestamp::MAX {
            return false;
        }
        expiries[group] = self.states.iter().map(|state| state.lasts_until(at)).fold(expiries[group], Timestamp::min);
        true
    }
}

const FLAT: &str = "a flat list can be encoded";

#[inline]
fn push_headers(values: &mut Values, at: At<'_>) {
    let headers = at.headers();
    if headers.as_bytes().is_empty() {
        return values.push(None);
    }
    let parts: Vec<_> =
        headers.iter().flat_map(|(name, value)| [Some(name), value]).map(|part| part.map(Bytes::new)).collect();
    values.push_with(|out| encode_internal(&parts, out).expect(FLAT));
}

fn push_source(values: &mut Values, at: At<'_>) {
    match at.source() {
        Some(from) => {
            values.push_with(|out| encode_internal(&(from.topic, from.partition, from.offset), out).expect(FLAT))
        }
        None => values.push(None),
    }
}
