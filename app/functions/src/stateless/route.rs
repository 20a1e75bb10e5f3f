//! `route`.

use potok::Outputs;

use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// A list, which is tried in order.
    cases: Vec<Case>,
    /// Whether a message goes to every case that it meets, and not only to the first.
    #[serde(default)]
    all: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Case {
    /// The condition. A case without one takes every message that comes to it.
    when: Option<Expression>,
    /// The stream.
    to: String,
}

/// Sends each message to the stream of the first case that it meets.
///
/// ```yaml
/// - route:
///     - { when: amount >= 1000, to: reviews }
///     - { when: amount < 0, to: refunds }
/// ```
///
/// A message that meets none goes on to the next step, or to `output`. If a case has no condition, no `output` is
/// needed. A tombstone goes to all of them, since any may have had its key.
#[function(standard, setup)]
struct Route {
    params: Params<Parameters>,
    output: Output<Option<Value>>,
    routes: Outputs<Option<Value>>,
}

impl Process for Route {
    type Input = Option<Value>;

    fn process(&mut self, value: Option<Value>, at: At) -> Result {
        let Some(value) = value else {
            self.routes.iter_mut().chain([&mut self.output]).for_each(|output| output.emit(at, None));
            return Ok(());
        };
        let mut met = smallvec::SmallVec::<[&str; 4]>::new();
        for case in &self.params.cases {
            if !met.contains(&case.to.as_str())
                && case.when.as_ref().map_or(Ok(true), |when| when.test(&value, Some(at))).or_reject()?
            {
                met.push(&case.to);
                self.routes.get(&case.to).expect("each case's stream is bound").emit(at, Some(value.clone()));
                if !self.params.all {
                    break;
                }
            }
        }
        if met.is_empty() {
            self.output.emit(at, Some(value));
        }
        Ok(())
    }
}

impl Setup for Route {
    const SHORTHAND: Option<&str> = Some("cases");

    fn wire(node: &mut Wiring) -> Result<(), Refusal> {
        let params = node.params::<Parameters>()?;
        let open = params.cases.iter().position(|case| case.when.is_none());
        if params.cases.is_empty() {
            return Err(Refusal::new("it has no cases", "add one, such as `{ when: amount > 10, to: large }`"));
        } else if let Some(unreached) = open.filter(|_| !params.all).and_then(|open| params.cases.get(open + 1)) {
            let mend = "move the case that has no `when` to the end";
            return Err(Refusal::new("no message can come to this case", mend).at(&unreached.to, 0));
        } else if params.cases.iter().any(|case| case.to == "output") {
            return Err(Refusal::new("`output` is the name of its own output", "rename the stream").at("output", 0));
        } else if open.is_some() {
            node.discard("output");
        }
        params.cases.iter().try_for_each(|case| node.write(&case.to, &case.to))
    }

    fn check(flow: &mut Flow) -> Result<(), Refusal> {
        let (params, input) = (flow.params::<Parameters>()?, flow.input("input"));
        params.cases.iter().flat_map(|case| &case.when).try_for_each(|when| when.check_condition(&input))?;
        params
            .cases
            .iter()
            .map(|case| case.to.as_str())
            .chain(["output"])
            .for_each(|output| flow.output(output, input.clone()));
        Ok(())
    }

    fn parameters() -> Option<serde_json::Value> {
        schema::<Parameters>()
    }
}
