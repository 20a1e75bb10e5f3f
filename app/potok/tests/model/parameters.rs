//! Static and dynamic parameters.

use potok::prelude::*;
use potok::testing::Pipeline;
use serde::Deserialize;

use crate::support::*;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Number {
    n: u32,
}

#[function]
struct Tuned {
    fixed: Params<Number>,
    changing: Dynamic<Number>,
    out: Output<String>,
}

impl Process for Tuned {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        self.out.emit(at, format!("{} {}", self.fixed.n, self.changing.n));
        Ok(())
    }
}

fn tell(it: &mut Pipeline) -> String {
    it.say("a", 1, "");
    it.ran().concat()
}

#[test]
fn parameters_come_from_the_spec_or_take_their_defaults() -> Result {
    assert_eq!(tell(&mut Pipeline::new(&single("tuned", ""))?), "0 0");
    assert_eq!(tell(&mut Pipeline::new(&single("tuned", "params: { n: 1 }, dynamic: { n: 2 }"))?), "1 2");
    Ok(())
}

#[test]
fn a_parameter_that_does_not_fit_is_refused_at_load() {
    let refused = |function, settings| refusal(&single(function, settings))[0].clone();
    let messages = [
        refused("tuned", "params: { m: 1 }"),
        refused("tuned", "dynamic: { n: many }"),
        refused("split", "params: { n: 1 }"),
        refused("split", "dynamic: { n: 1 }"),
        refused("delay", ""),
    ];
    assert_eq!(
        messages,
        [
            "5: `params` of `it`: unknown field `m`: use one of `n`",
            "5: `dynamic` of `it`: `n`: expected a whole number, found text",
            "5: `params` of `it`: function `split` declares none",
            "5: `dynamic` of `it`: function `split` declares none",
            "5: `params` of `it`: missing field `by`"
        ]
    );
}

#[test]
fn a_dynamic_change_applies_and_a_refused_one_changes_nothing() -> Result {
    let mut it = Pipeline::new(&single("tuned", "dynamic: { n: 2 }"))?;
    it.set_dynamic("it", "n: 3")?;
    assert_eq!(tell(&mut it), "0 3");
    let messages = [("it", "n: -1"), ("it", "{ n: 4, m: 1 }"), ("at", "n: 4"), ("it:limits", "batch_size: 0")]
        .map(|(target, yaml)| failure(it.set_dynamic(target, yaml)));
    assert_eq!(tell(&mut it), "0 3");
    assert_eq!(
        messages,
        [
            "dynamic parameters of `it`: `n`: expected u32, found a value that does not fit",
            "dynamic parameters of `it`: unknown field `m`: use one of `n`",
            "there is no node \"at\"; did you mean `it`?",
            "dynamic parameters of `it:limits`: `batch_size`: must be from 1 to 100,000"
        ]
    );
    Ok(())
}

#[test]
fn batch_and_rate_limits_are_dynamic() -> Result {
    let mut it = Pipeline::new(&single("whole", ""))?;
    it.set_dynamic("it:limits", "batch_size: 2")?;
    (0..3).for_each(|_| it.say("a", 1, "x"));
    assert_eq!(it.ran(), ["x of 2", "x of 2", "x of 1"]);

    it.set_dynamic("it:limits", "rate: 100")?;
    (0..50).for_each(|_| it.say("a", 1, "x"));
    assert_eq!(it.ran().len(), 10);
    it.advance_clock(Span::from_millis(50))?;
    assert_eq!(it.out().len(), 5);
    Ok(())
}
