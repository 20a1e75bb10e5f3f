//! Applies what a companion has done. An error says how the reply breaks the protocol; the batch is then taken back.

use potok_core::engine::{Handled, Offer, Relay, TimerChange};
use potok_core::{At, Emit, Output, Timestamp};
use potok_schemas::Packed;

use crate::batch::Lineup;
use crate::columns::numbers;
use crate::node::{Arrival, Remote};
use crate::protocol::{Amendment, Reply, TimerChanges, Values, Written};

type Checked<T = ()> = Result<T, &'static str>;

const UNEVEN: &str = "the columns of a reply do not fit each other";
const UNDECLARED: &str = "a reply has an output, a state, a timer or a metric that the function lacks";

static NO_VALUES: Values = Values { lengths: Vec::new(), data: Vec::new() };

impl Remote {
    pub(crate) fn apply(&mut self, reply: &Reply, offer: &Offer<'_, Arrival>) -> Checked<Handled> {
        let lineup = &self.lineup;
        for (written, output) in paired(&reply.outputs, &mut self.outputs)? {
            let mut amendments = written.amendments.iter().peekable();
            for (message, (input, value)) in (0..).zip(entries(written)?) {
                let (at, value) = (offer.at(lineup.place(input)?), Packed::new(value));
                match amendments.next_if(|amendment| amendment.message == message) {
                    Some(amendment) => emit_amended(output, at, value, amendment, lineup, offer)?,
                    None => output.emit(at, value),
                }
            }
            amendments.next().map_or(Ok(()), |_| Err("an amendment is out of order, or has no message"))?;
        }
        for (written, state) in paired(&reply.states, &mut self.states)? {
            for (input, value) in entries(written)? {
                let (at, value) = (offer.at(lineup.place(input)?), Packed::new(value));
                drop(if value.bytes().is_some() { state.set(at, value) } else { state.take(at) });
            }
        }
        paired(&reply.counters, &mut self.counters)?.for_each(|(count, counter)| counter.add(*count));
        for (gauge, level) in &reply.gauges {
            self.gauges.get_mut(*gauge as usize).ok_or(UNDECLARED)?.set(*level);
        }

        let skipped = numbers(&reply.skipped, u32::from_le_bytes).ok_or(UNEVEN)?;
        if !std::iter::once(0).chain(skipped.clone()).is_sorted_by(|a, b| a < b) {
            return Err("it skips the first input, or lists the skipped ones out of order");
        } else if skipped.len() > 0 && offer.horizons.is_empty() {
            return Err("it skips an input, which only a row function with timers may");
        }
        let skipped = skipped.map(|input| lineup.place(input)).collect::<Checked<_>>()?;
        let timers = reply.timers.as_ref().map(|changes| self.timer_changes(changes)).transpose()?;
        Ok(Handled { sent: 0, skipped, timers: timers.unwrap_or_default() })
    }

    fn timer_changes(&self, changes: &TimerChanges) -> Checked<Vec<TimerChange>> {
        let inputs = numbers(&changes.inputs, u32::from_le_bytes).ok_or(UNEVEN)?;
        let dues = numbers(&changes.dues, i64::from_le_bytes).ok_or(UNEVEN)?;
        if inputs.len() != changes.actions.len() || inputs.len() != dues.len() {
            return Err(UNEVEN);
        } else if self.per_message() && !inputs.clone().is_sorted() {
            return Err("a row function's timers are not in the order of its inputs");
        }
        let change = |((input, &action), due): ((u32, &u8), i64)| {
            let timer = Some(usize::from(action / 2)).filter(|timer| *timer < self.timers.len()).ok_or(UNDECLARED)?;
            let (input, port) = (self.lineup.place(input)?, self.declared.function.inputs.len() + timer);
            Ok(TimerChange { input, port, set: action % 2 == 1, due: Timestamp::from_millis(due) })
        };
        inputs.zip(&changes.actions).zip(dues).map(change).collect()
    }
}

/// Each entry of a list in a reply, with its field.
fn paired<'a, T, F>(entries: &'a [T], fields: &'a mut [F]) -> Checked<impl Iterator<Item = (&'a T, &'a mut F)>> {
    if entries.len() > fields.len() { Err(UNDECLARED) } else { Ok(entries.iter().zip(fields)) }
}

/// Each value with its input.
fn entries(written: &Written) -> Checked<impl Iterator<Item = (u32, Option<&[u8]>)>> {
    let inputs = numbers(&written.inputs, u32::from_le_bytes).ok_or(UNEVEN)?;
    let values = written.values.as_ref().unwrap_or(&NO_VALUES).read().ok_or(UNEVEN)?;
    if inputs.len() == values.len() { Ok(inputs.zip(values)) } else { Err(UNEVEN) }
}

fn emit_amended<'a>(
    output: &mut Output<Packed>,
    mut at: At<'a>,
    value: Packed,
    amendment: &Amendment,
    lineup: &Lineup,
    offer: &Offer<'a, Arrival>,
) -> Checked {
    for parent in &amendment.other_parents {
        at = at.and(offer.at(lineup.place(*parent)?));
    }
    let at = amendment.time.map_or(at, |time| at.with_time(Timestamp::from_millis(time)));
    let mut options = amendment.headers.iter().fold(Emit::new(), |options, header| match &header.value {
        Some(value) => options.header(&header.name, &value[..]),
        None => options.without_header(&header.name),
    });
    if let Some(key) = &amendment.key {
        options = options.key(&key[..]);
    }
    if let Some(suffix) = &amendment.id_suffix {
        options = options.id_suffix(suffix);
    } else if amendment.id_from_payload {
        options = options.id_from_payload();
    }
    output.emit_with(at, value, if amendment.undistributed { options.undistributed() } else { options });
    Ok(())
}
