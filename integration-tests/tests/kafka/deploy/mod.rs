//! `plan` and `apply`.

mod acls;
mod changes;
mod placement;
mod schemas;
mod state;

use potok_integration_tests::Instance;
use serde_json::Value;

const UNCHANGED: i32 = 0;
const CHANGES: i32 = 3;
const REFUSED: i32 = 4;

/// The report of `plan` or `apply`, which must end with this status.
#[track_caller]
fn report(instance: &Instance, command: &str, status: i32) -> Value {
    instance.command(command, &["--json"], status).json_lines().pop().expect("it prints a report")
}

/// Checks that a finding of this cause has all these parts.
#[track_caller]
fn assert_found(findings: &Value, cause: &str, parts: &[&str]) -> String {
    let fits = |finding: &&Value| {
        finding["cause"] == cause && parts.iter().all(|part| finding["message"].as_str().unwrap().contains(part))
    };
    let found = findings.as_array().unwrap().iter().find(fits);
    found.unwrap_or_else(|| panic!("no {cause} with {parts:?} in {findings:#}"))["message"].as_str().unwrap().to_owned()
}

/// Checks that `plan`, `apply` and `run` refuse alike. Returns the report.
#[track_caller]
fn assert_refused(instance: &Instance, cause: &str, parts: &[&str]) -> Value {
    let planned = report(instance, "plan", REFUSED);
    assert_eq!(planned["status"], "refused");
    let message = assert_found(&planned["refusals"], cause, parts);
    for process in [instance.command("apply", &[], REFUSED), instance.run_to_end(1)] {
        assert!(process.log().contains(&message), "{message:?} is not in {}", process.log());
    }
    assert_eq!(report(instance, "plan", REFUSED), planned, "something was changed");
    planned
}
