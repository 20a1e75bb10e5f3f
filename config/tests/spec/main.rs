//! The spec, as its author sees it: what loads, and what each mistake says.

mod json_schema;
mod loading;
mod refusals;
mod registry;
mod secrets;
mod settings;
mod topics;
mod values;
mod variables;

use std::path::Path;

use potok_config::{NodeSpec, Overrides, Spec, SpecError};

const COMPUTATIONS: &str = "computations:\n  c: { function: f, input: a }\n";

fn parse_with(text: &str, variables: &[(&str, &str)]) -> Result<Spec, SpecError> {
    let lookup = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
    Spec::parse_with_variables(text, Path::new("p.yaml"), &Overrides::default(), lookup)
}

fn parse(text: &str) -> Result<Spec, SpecError> {
    parse_with(text, &[])
}

/// A whole spec in which `sections` start on line 2.
fn with_sections(sections: &str) -> String {
    format!("name: p\n{sections}\n{COMPUTATIONS}")
}

/// A whole spec in which `keys` of the computation `c` start on line 5.
fn with_node(keys: &str) -> String {
    format!("name: p\ncomputations:\n  c:\n    function: f\n    {}\n", keys.replace('\n', "\n    "))
}

fn node(spec: &Spec) -> &NodeSpec {
    spec.computations.get("c").unwrap().nodes.get("c").unwrap()
}

#[track_caller]
fn assert_refused(text: &str, line: u32, message: &str, mend: &str) {
    let error = parse(text).expect_err(text);
    assert!(error.place().line == line && error.message().contains(message) && error.mend().contains(mend), "{error}");
    assert!(!error.mend().is_empty(), "{error}");
}
