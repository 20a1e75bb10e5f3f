//! The kinds of state.

use potok::prelude::*;

/// `+ITEM` counts an item and queues it; `-ITEM` drops its count and the queue's head. It answers with all it holds.
#[function]
struct Basket {
    counts: MapState<String, u64>,
    queue: ListState<String>,
    out: Output<String>,
}

impl Process for Basket {
    type Input = String;

    fn process(&mut self, command: String, at: At) -> Result {
        match command.split_at_checked(1) {
            Some(("+", item)) => {
                *self.counts.entry(at, &item.to_owned()) += 1;
                self.queue.push(at, item.to_owned());
            }
            Some(("-", item)) => {
                self.counts.remove(at, &item.to_owned());
                self.queue.pop_front(at);
            }
            _ => return Err(at.reject("a command begins with + or -")),
        }
        let counts: Vec<_> = self.counts.iter(at).map(|(item, count)| format!("{item}={count}")).collect();
        let queue: Vec<_> = self.queue.iter(at).cloned().collect();
        self.out.emit(at, format!("{} | {}", counts.join(" "), queue.join(" ")));
        Ok(())
    }
}

#[derive(Input)]
enum RollCallInput {
    Value(String),
    Visit(Visit),
}

/// Keeps each key's value, and emits it at each visit.
#[function]
struct RollCall {
    held: State<String>,
    out: Output<String>,
}

impl Process for RollCall {
    type Input = RollCallInput;

    fn process(&mut self, input: RollCallInput, at: At) -> Result {
        match input {
            RollCallInput::Value(value) => drop(self.held.set(at, value)),
            RollCallInput::Visit(Visit) => self.out.emit(at, self.held.get(at).cloned().unwrap_or_default()),
        }
        Ok(())
    }
}

/// Numbers its inputs from 1.
#[function]
struct Number {
    last: State<u64>,
    out: Output<u64>,
}

impl Process for Number {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        let last = self.last.entry(at);
        *last += 1;
        self.out.emit(at, *last);
        Ok(())
    }
}

#[derive(Input)]
enum Side {
    Left(String),
    Right(String),
}

/// Tells when a key has come for the second time, on either input.
#[function]
struct Meet {
    waiting: State<String>,
    out: Output<String>,
}

impl Process for Meet {
    type Input = Side;

    fn process(&mut self, (Side::Left(value) | Side::Right(value)): Side, at: At) -> Result {
        if self.waiting.set(at, value).is_some() {
            self.out.emit(at, "met".to_owned());
        }
        Ok(())
    }
}
