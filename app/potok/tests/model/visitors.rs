//! Key visitors.

use potok::prelude::*;
use potok::testing::Pipeline;

use crate::support::*;

#[derive(Input)]
enum Toured {
    Text(String),
    Visit(Visit),
}

#[function]
struct Tour {
    value: State<()>,
    map: MapState<u8, ()>,
    out: Output<String>,
}

impl Process for Tour {
    type Input = Toured;

    fn process(&mut self, input: Toured, at: At) -> Result {
        match input {
            Toured::Text(text) if text == "map" => (0..3).for_each(|entry| _ = self.map.insert(at, &entry, ())),
            Toured::Text(text) if text == "clear" => _ = self.value.take(at),
            Toured::Text(_) => _ = self.value.set(at, ()),
            Toured::Visit(Visit) => self.out.emit(at, key(at).to_owned()),
        }
        Ok(())
    }
}

fn tour(keys: &[&str]) -> Pipeline {
    let mut it = Pipeline::new(&single("tour", "visit_every: 40s")).unwrap();
    keys.iter().for_each(|key| it.say(key, 1, ""));
    it
}

fn after(it: &mut Pipeline, seconds: i64) -> Vec<String> {
    it.advance_clock(Span::from_secs(seconds)).unwrap();
    it.out()
}

#[test]
fn a_pass_is_spread_over_its_period_and_goes_on_after_a_restart_or_an_abort() -> Result {
    let mut it = tour(&["d", "c", "b", "a"]);
    assert_eq!(after(&mut it, 10), ["a"]);
    it.restart()?;
    assert_eq!(after(&mut it, 20), ["b", "c"]);
    it.abort()?;
    assert_eq!(after(&mut it, 10), ["d"]);
    assert_eq!(after(&mut it, 10), ["a"]);
    Ok(())
}

#[test]
fn a_key_is_visited_once_whatever_it_holds_and_not_once_it_is_cleared() {
    let mut it = tour(&["a", "b"]);
    ["a", "c"].into_iter().for_each(|key| it.say(key, 1, "map"));
    assert_eq!(after(&mut it, 40), ["a", "b", "c"]);
    it.say("b", 1, "clear");
    assert_eq!(after(&mut it, 40), ["a", "c"]);
}

#[test]
fn a_pass_covers_more_keys_than_one_batch_takes() {
    let keys: Vec<_> = (0..3_000).map(|key| format!("{key:04}")).collect();
    let mut it = tour(&keys.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(after(&mut it, 40), keys);
}
