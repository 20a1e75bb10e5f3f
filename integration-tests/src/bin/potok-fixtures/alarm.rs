//! Timers and lateness.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Event {
    #[serde(default)]
    id: String,
    at: Timestamp,
    ring: Option<Timestamp>,
}

#[derive(Input)]
enum AlarmInput {
    Event(Event),
    Bell(Fired),
}

/// An event with `ring` sets a timer, and is answered when that fires. Any other is told whether it was late.
#[function]
struct Alarm {
    bell: Timer,
    set: Counter,
    last_due: Gauge,
    out: Output<String>,
}

impl Process for Alarm {
    type Input = AlarmInput;

    fn process(&mut self, input: AlarmInput, at: At) -> Result {
        match input {
            AlarmInput::Event(Event { ring: Some(due), .. }) => {
                self.bell.set(at, due);
                self.set.add(1);
                self.last_due.set(due.millis() as f64);
            }
            AlarmInput::Event(_) => self.out.emit(at, if at.is_late() { "late" } else { "on time" }.to_owned()),
            AlarmInput::Bell(Fired { due }) => self.out.emit(at, format!("rang {}", due.millis())),
        }
        Ok(())
    }
}

/// Passes events on, so that a spec can repartition them.
#[function]
struct Forward {
    events: Output<Event>,
}

impl Process for Forward {
    type Input = Event;

    fn process(&mut self, event: Event, at: At) -> Result {
        self.events.emit(at, event);
        Ok(())
    }
}
