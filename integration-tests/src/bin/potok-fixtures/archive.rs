//! Functions that leave something of every stored format behind. The sets in `formats` were written by these, so their
//! fields and types must stay as they are.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Order {
    to: String,
    at: Timestamp,
    command: String,
}

#[derive(Deserialize)]
struct Gate {
    lenient: bool,
}

/// Passes orders on, and refuses `+bad` unless it is lenient.
#[function]
struct Admit {
    gate: Dynamic<Gate>,
    orders: Output<Order>,
}

impl Process for Admit {
    type Input = Order;

    fn process(&mut self, order: Order, at: At) -> Result {
        if order.command == "+bad" && !self.gate.lenient {
            return Err(at.reject("it is bad"));
        }
        self.orders.emit(at, order);
        Ok(())
    }
}

#[derive(Deserialize)]
struct Desk {
    closed: bool,
    label: String,
}

#[derive(Default, Clone, Serialize, Deserialize)]
struct Totals {
    added: u64,
    removed: u64,
}

#[derive(Input)]
enum ArchiveInput {
    Order(Order),
    Bell(Fired),
}

/// `+ITEM` adds an item and `-ITEM` removes it. `ring` sets a timer, `show` tells all, and `later` only moves time.
#[function]
struct Archive {
    desk: Dynamic<Desk>,
    totals: State<Totals>,
    newest: State<String>,
    public: State<String>,
    counts: MapState<String, u64>,
    by_time: MapState<i64, String>,
    queue: ListState<String>,
    bell: Timer,
    out: Output<String>,
}

impl Process for Archive {
    type Input = ArchiveInput;

    fn process(&mut self, input: ArchiveInput, at: At) -> Result {
        let command = match input {
            _ if self.desk.closed => return Err(Error::retry("the desk is closed")),
            ArchiveInput::Order(order) => order.command,
            ArchiveInput::Bell(Fired { due }) => format!("rang {}", due.millis()),
        };
        match command.split_at(1) {
            ("+", item) => {
                self.totals.entry(at).added += 1;
                self.newest.set(at, item.to_owned());
                self.public.set(at, item.to_owned());
                *self.counts.entry(at, &item.to_owned()) += 1;
                self.by_time.insert(at, &(at.time().millis() - 2), item.to_owned());
                self.queue.push(at, item.to_owned());
            }
            ("-", item) => {
                self.totals.entry(at).removed += 1;
                self.counts.remove(at, &item.to_owned());
                self.queue.pop_front(at);
            }
            _ if command == "ring" => self.bell.set(at, Timestamp::from_secs(100)),
            _ if command == "show" => return self.show(at),
            _ if command == "later" => return Ok(()),
            _ => {}
        }
        let note = at.headers().get("note").map(|note| format!(" ({})", note.escape_ascii())).unwrap_or_default();
        self.out.emit(at, format!("{command}{note}"));
        Ok(())
    }
}

impl Archive {
    fn show(&mut self, at: At) -> Result {
        let Totals { added, removed } = self.totals.get(at).cloned().unwrap_or_default();
        let values = [self.newest.get(at), self.public.get(at)].map(|value| value.map_or("-", String::as_str));
        let counts: Vec<_> = self.counts.iter(at).map(|(item, count)| format!("{item}={count}")).collect();
        let by_time: Vec<_> = self.by_time.iter(at).map(|(time, item)| format!("{time}={item}")).collect();
        let queue: Vec<_> = self.queue.iter(at).cloned().collect();
        let parts = [values.join(" "), counts.join(" "), by_time.join(" "), queue.join(" ")].join(" | ");
        self.out.emit(at, format!("{} +{added} -{removed} | {parts}", self.desk.label));
        Ok(())
    }
}
