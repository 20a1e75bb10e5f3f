//! Tells for each shown advertisement whether it was clicked in time.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Show {
    id: String,
    ad: u64,
    at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
struct Click {
    id: String,
    at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Attribution {
    id: String,
    ad: u64,
    clicked: bool,
}

#[derive(Input)]
enum AdEvent {
    Show(Show),
    Click(Click),
    Deadline(Fired),
}

#[derive(Deserialize)]
struct Window {
    wait: Span,
}

/// A click can arrive before its show, so it waits too.
#[function]
struct ClickJoin {
    window: Dynamic<Window>,
    show: State<Show>,
    first_click: State<Timestamp>,
    deadline: Timer,
    attributions: Output<Attribution>,
}

impl Process for ClickJoin {
    type Input = AdEvent;

    fn process(&mut self, event: AdEvent, at: At) -> Result {
        match event {
            AdEvent::Show(show) => {
                self.show.set(at, show);
                self.deadline.reset(at, at.time() + self.window.wait);
            }
            AdEvent::Click(click) => {
                self.first_click.merge(at, click.at, Timestamp::min);
                self.deadline.set_if_idle(at, at.time() + self.window.wait);
            }
            AdEvent::Deadline(Fired { due }) => {
                let clicked = self.first_click.take(at).is_some_and(|time| time < due);
                if let Some(Show { id, ad, .. }) = self.show.take(at) {
                    self.attributions.emit(at, Attribution { id, ad, clicked });
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use potok::testing::{Harness, secs};

    use super::*;

    #[test]
    fn a_click_counts_only_inside_the_window() -> Result {
        let mut join = Harness::<ClickJoin>::new("dynamic: { wait: 30s }")?;
        for (id, ad, shown, clicked) in [("a", 1, 5, 3), ("b", 2, 6, 45)] {
            join.send(id, secs(shown), AdEvent::Show(Show { id: id.to_owned(), ad, at: secs(shown) }));
            join.send(id, secs(clicked), AdEvent::Click(Click { id: id.to_owned(), at: secs(clicked) }));
        }
        join.run()?;
        assert_eq!(join.timers(|f| &mut f.deadline, "a"), [secs(35)]);

        join.restart()?;
        join.advance_watermark(secs(60))?;
        let attribution = |id: &str, ad, clicked| Attribution { id: id.to_owned(), ad, clicked };
        assert_eq!(join.take(|f| &f.attributions), [attribution("a", 1, true), attribution("b", 2, false)]);
        assert_eq!(join.state(|f| &mut f.first_click, "b"), None);
        Ok(())
    }
}
