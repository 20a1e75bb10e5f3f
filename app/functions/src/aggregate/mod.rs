//! `aggregate`.

mod open;
mod totals;
mod window;

use potok::Local;

use self::open::{Open, Window, Windows};
use self::totals::Totals;
use self::window::{Slicing, WindowParameters};
use crate::prelude::*;

/// A window's timer is due at its last millisecond and waits this much longer, so that its result lies inside it.
const TICK: Span = Span::from_millis(1);

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// The fields of the result, each with an expression over totals.
    #[schemars(with = "Expression")]
    fields: Totals,
    /// The windows, in event time. Without any, the totals run on, and each message gives a result.
    #[schemars(with = "Option<WindowParameters>")]
    window: Option<Slicing>,
    /// Whether each message gives its windows' results so far. Otherwise a window gives one, when it closes.
    #[serde(default)]
    updates: bool,
    /// The stream for messages whose windows have all closed.
    late: Option<String>,
}

#[derive(Input)]
enum Event {
    Input(Option<Value>),
    Close(Fired),
}

/// Totals each key's messages, running or in windows.
///
/// ```yaml
/// - aggregate:
///     window: { tumbling: 1m }
///     fields:
///       store: key()
///       from: windowStart()
///       sales: count()
///       revenue: sum(quantity * price)
///       usual_price: round(mean(price), 2)
///     late: late_sales
/// ```
///
/// | In `fields` | Gives |
/// |---|---|
/// | `count()`, `count(x)` | the number of messages; of those in which `x` is not null |
/// | `sum(x)` | the exact sum, or 0. One that overflows makes the message that caused it a bad record |
/// | `min(x)`, `max(x)`, `mean(x)` | the least, the greatest and the mean, or null |
/// | `first(x)`, `last(x)` | the value with the earliest and the latest event time, or null |
/// | `key()`, `windowStart()`, `windowEnd()` | the key; the window's start, and the first millisecond after it |
///
/// Totals pass over nulls. They are stored under their text, so `fields` can change in a deployment: a total that is new
/// starts from nothing.
///
/// A window closes when the watermark reaches its end, and its result has the event time of its last millisecond. A
/// session ends a gap after its last message. A message counts in those of its windows that are still open. If none
/// is, it goes to `late` unchanged, and is counted in `too_late` with or without that stream.
///
/// A tombstone clears running totals and is passed on. Windows ignore it.
#[function(standard, setup)]
struct Aggregate {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
    late: Output<Option<Value>>,
    totals: State<Value>,
    windows: State<Open>,
    more_windows: MapState<i64, Window>,
    close: Timer,
    too_late: Counter,
    /// The arguments of the totals, for the message at hand.
    arguments: Local<Vec<Value>>,
    has_warned: Local<bool>,
}

impl Process for Aggregate {
    type Input = Event;

    fn process(&mut self, event: Event, at: At) -> Result {
        match (event, self.params.window) {
            (Event::Input(Some(value)), slicing) => {
                self.params.fields.arguments(&value, at, &mut self.arguments)?;
                let is_counted = match slicing {
                    None => self.add_to_running(at),
                    Some(Slicing::Fixed(fixed)) => fixed
                        .windows(at.time(), at.watermark())
                        .try_fold(false, |_, bounds| self.add_to_window(bounds, at)),
                    Some(Slicing::Session(gap)) => self.add_to_session(gap, at),
                };
                if !is_counted? {
                    self.turn_away(value, at);
                }
            }
            (Event::Input(None), None) => {
                self.totals.take(at);
                self.output.emit(at, None);
            }
            (Event::Input(None), Some(_)) => {}
            (Event::Close(Fired { due }), _) => {
                let closed = Windows::of(&mut self.windows, &mut self.more_windows).take(at, (due + TICK).millis());
                if let Some(mut window) = closed.filter(|_| !self.params.updates) {
                    self.output.emit(at, Some(window.result(&self.params.fields, at)?));
                }
            }
        }
        Ok(())
    }
}

/// Those that add return whether the message was counted.
impl Aggregate {
    fn add_to_running(&mut self, at: At) -> Result<bool> {
        let (fields, totals) = (&self.params.fields, self.totals.entry(at));
        fields.add(totals, &self.arguments)?;
        self.output.emit(at, Some(fields.result(totals, [0; 2], at)?));
        Ok(true)
    }

    #[inline]
    fn add_to_window(&mut self, [start, end]: [i64; 2], at: At) -> Result<bool> {
        Windows::of(&mut self.windows, &mut self.more_windows).update(at, start, end, |window| {
            if window.totals.is_null() {
                self.close.set(at, Timestamp::from_millis(end) - TICK);
            }
            self.params.fields.add(&mut window.totals, &self.arguments)?;
            if self.params.updates {
                self.output.emit(at, Some(window.result(&self.params.fields, at)?));
            }
            Ok(true)
        })
    }

    fn add_to_session(&mut self, gap: Span, at: At) -> Result<bool> {
        let (time, fields) = (at.time().millis(), &self.params.fields);
        let mut session = Window { start: time, end: (at.time() + gap).millis(), totals: Value::Null };
        let mut windows = Windows::of(&mut self.windows, &mut self.more_windows);
        // A session whose timer became a dead letter is closed, and stays only for a replay.
        while let Some(other) = windows.take_overlapping(at, time.max(at.watermark().millis()), session.end) {
            self.close.cancel(at, Timestamp::from_millis(other.end) - TICK);
            (session.start, session.end) = (session.start.min(other.start), session.end.max(other.end));
            fields.merge(&mut session.totals, other.totals)?;
        }
        if session.end <= at.watermark().millis() {
            return Ok(false);
        }
        fields.add(&mut session.totals, &self.arguments)?;
        if self.params.updates {
            self.output.emit(at, Some(session.result(fields, at)?));
        }
        self.close.set(at, Timestamp::from_millis(session.end) - TICK);
        windows.put(at, session);
        Ok(true)
    }

    #[cold]
    fn turn_away(&mut self, value: Value, at: At) {
        self.too_late.add(1);
        self.late.emit(at, Some(value));
        if self.params.late.is_none() && !std::mem::replace(&mut *self.has_warned, true) {
            let potok::TaskInfo { computation, node, partition } = at.task();
            let message = "a message came after its windows had closed, and is left out; keep such with `late: STREAM`, \
                           or wait longer with `disorder`";
            tracing::warn!(computation, node, partition, "{message}");
        }
    }
}

impl Setup for Aggregate {
    fn wire(node: &mut Wiring) -> Result<(), Refusal> {
        let params = node.params::<Parameters>()?;
        let mend = "add one, such as `window: { tumbling: 1m }`";
        if let (None, Some((text, offset))) = (params.window, params.fields.window_use()) {
            return Err(Refusal::new("there is no `window`", mend).at(text, *offset));
        }
        match &params.late {
            Some(late) if params.window.is_none() => {
                return Err(Refusal::new("only a `window` makes a message late", mend).at(late, 0));
            }
            Some(late) => node.write("late", late)?,
            None => node.discard("late"),
        }
        node.delay("close", TICK)
    }

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        flow.output("output", flow.params::<Parameters>()?.fields.check(&flow.input("input"))?);
        flow.output("late", flow.input("input"));
        Ok(())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
