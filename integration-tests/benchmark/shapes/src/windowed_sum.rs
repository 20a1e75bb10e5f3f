//! The example `windowed-sum`, as one would write it for speed: one function, which reads only the fields that it needs.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

const WINDOW: Span = Span::from_secs(10);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Paid,
    #[serde(other)]
    Other,
}

#[derive(Clone, Serialize, Deserialize)]
struct Sale {
    status: Status,
    quantity: i64,
    price: i64,
    discount: i64,
    at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
struct Sum {
    store: String,
    from: Timestamp,
    cents: i64,
}

#[derive(Input)]
enum Event {
    Sale(Sale),
    Close(Fired),
}

#[function]
struct WindowedSum {
    /// Each open window's end and sum.
    open: State<Vec<(Timestamp, i64)>>,
    close: Timer,
    sums: Output<Sum>,
}

impl Process for WindowedSum {
    type Input = Event;

    fn process(&mut self, event: Event, at: At) -> Result {
        match event {
            Event::Sale(sale) => {
                let end = sale.at - Span::from_millis(sale.at.millis().rem_euclid(WINDOW.millis())) + WINDOW;
                if sale.status != Status::Paid || sale.quantity <= 0 || end <= at.watermark() {
                    return Ok(());
                }
                let (cents, open) = (sale.quantity * sale.price - sale.discount, self.open.entry(at));
                if let Some((_, sum)) = open.iter_mut().find(|(each, _)| *each == end) {
                    *sum += cents;
                } else {
                    open.push((end, cents));
                    self.close.set(at, end);
                }
            }
            Event::Close(Fired { due }) => {
                let open = self.open.entry(at);
                for (_, cents) in open.extract_if(.., |(end, _)| *end == due) {
                    self.sums.emit(
                        at,
                        Sum { store: at.key_text().unwrap_or_default().to_owned(), from: due - WINDOW, cents },
                    );
                }
                if open.is_empty() {
                    self.open.take(at);
                }
            }
        }
        Ok(())
    }
}
