//! An input that is a repartition topic.

use potok_schemas::CodecError;

use super::Inbox;
use crate::format::pack::{self, Item};
use crate::{Position, Records};

impl Inbox {
    /// Returns the offset of a pack that cannot be read.
    pub(super) fn unpack(&mut self, packs: &Records<Position>) -> Option<i64> {
        let (mut writers, mut mark, mut clock) = (self.writers.clone(), self.least_mark, self.least_clock);
        let mut unreadable = None;
        for (start, pack) in packs.iter() {
            let (mut place, before) = (start, (self.records.len(), self.announcements.len(), mark));
            clock = clock.max(pack.timestamp);
            let unpacked = pack::unpack(pack.value.unwrap_or_default(), |writer, item| match item {
                Item::Message(record, id) => {
                    if Some(place) >= self.next {
                        self.records.push(place, record);
                        if id.is_some() {
                            self.ids.resize(self.records.len() - 1, None);
                            self.ids.push(id);
                        }
                        if self.timed {
                            self.marks.push(mark);
                            self.clocks.push(clock);
                        }
                    }
                    place.index += 1;
                }
                Item::Watermark(time) => {
                    let Some(known) = writers.get_mut(writer as usize).filter(|known| time > **known) else { return };
                    if std::mem::replace(known, time) <= mark {
                        mark = mark.max(writers.iter().copied().min().unwrap_or(mark));
                    }
                    self.announcements.push_back((self.records.len(), writer as usize, time));
                }
            });
            if let Err(cause) = unpacked {
                self.records.truncate(before.0);
                self.marks.truncate(before.0);
                self.announcements.truncate(before.1);
                (mark, unreadable, self.bad_pack) = (before.2, Some(start.offset), Some(CodecError::Bad(cause)));
                break;
            }
        }
        self.marks.push(mark);
        self.clocks.push(clock);
        unreadable
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use potok_config::EventTime;
    use potok_schemas::Codec;

    use super::*;
    use crate::Record;
    use crate::format::pack::PackWriter;
    use crate::log::Fetched;
    use crate::plan::{InputPlan, Timing};

    #[test]
    fn messages_before_an_unreadable_pack_are_handled_and_nothing_passes_it() {
        let plan = InputPlan {
            ticks: None,
            id: "it/packs".to_owned(),
            topic: 0,
            topic_name: "packs".into(),
            upstream: Some(0),
            timing: Timing::Packs,
            on_lost: Default::default(),
            disorder: 0,
            computation: "it".to_owned(),
            codec: Codec::internal(),
            event_time: EventTime::Timestamp,
            max_ahead: 0,
        };
        let mut inbox = Inbox::new(Arc::new(plan), true, 1, &Default::default());
        let (mut pack, mut fetched) = (PackWriter::default(), Records::default());
        pack.push(0, Item::Message(Record::default(), None));
        for (offset, value) in (0..).zip([pack.bytes(), &[2], pack.bytes()]) {
            fetched.push(Position::at(offset), Record { value: Some(value), ..Record::default() });
        }
        inbox.accept(&mut fetched, Fetched::CaughtUp(3));
        assert!(inbox.is_undecoded());
        inbox.decode(9, 0, |_, _, _, _| Ok(None));
        assert_eq!(inbox.fault(0), None);
        inbox.advance(1);
        inbox.rewind();
        assert_eq!(inbox.fault(0).unwrap().record, Some(("packs".into(), 1)));
        assert!(!inbox.wants_records());
    }
}
