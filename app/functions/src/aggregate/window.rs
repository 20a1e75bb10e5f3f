//! Which windows a time lies in.

use crate::prelude::*;

/// Each message is added to each of its windows.
const MOST_OVERLAP: i64 = 1_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct WindowParameters {
    /// The length of windows that follow each other.
    tumbling: Option<Span>,
    /// The length of windows that overlap.
    hopping: Option<Span>,
    /// With `hopping`, how often one starts. At most 1,000 overlap.
    every: Option<Span>,
    /// The gap that ends a session: messages that are closer than this belong to one.
    session: Option<Span>,
    /// Moves the starts, which count from 1970 in UTC, later by this much.
    offset: Option<Span>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "WindowParameters")]
pub(super) enum Slicing {
    Fixed(Fixed),
    Session(Span),
}

/// In milliseconds.
#[derive(Clone, Copy)]
pub(super) struct Fixed {
    length: i64,
    every: i64,
    offset: i64,
}

impl TryFrom<WindowParameters> for Slicing {
    type Error = &'static str;

    fn try_from(given: WindowParameters) -> Result<Slicing, &'static str> {
        let WindowParameters { tumbling, hopping, every, session, offset } = given;
        if [tumbling, hopping, every, session].contains(&Some(Span::ZERO)) {
            return Err("a length must be more than zero");
        }
        let (length, every) = match (tumbling, hopping, every, session) {
            (Some(length), None, None, None) => (length.millis(), length.millis()),
            (None, Some(length), Some(every), None) => (length.millis(), every.millis()),
            (None, None, None, Some(gap)) if offset.is_none() => return Ok(Slicing::Session(gap)),
            _ => return Err("write `{ tumbling: 1m }`, `{ hopping: 5m, every: 1m }` or `{ session: 30s }`"),
        };
        if every > length {
            Err("`every` is longer than `hopping`, so some messages would be in no window")
        } else if (length - 1) / every >= MOST_OVERLAP {
            Err("more than 1,000 windows would overlap; make `every` longer")
        } else {
            Ok(Slicing::Fixed(Fixed { length, every, offset: offset.map_or(0, Span::millis) % every }))
        }
    }
}

impl Fixed {
    /// The start and end of each window that holds the time and is still open, the latest first.
    #[inline]
    pub(super) fn windows(self, time: Timestamp, watermark: Timestamp) -> impl Iterator<Item = [i64; 2]> {
        let latest = time.millis().saturating_sub(time.millis().saturating_sub(self.offset).rem_euclid(self.every));
        let starts = std::iter::successors(Some(latest), move |start| start.checked_sub(self.every));
        let windows = starts.map(move |start| [start, start.saturating_add(self.length)]);
        windows.take_while(move |[_, end]| *end > time.max(watermark).millis())
    }
}
