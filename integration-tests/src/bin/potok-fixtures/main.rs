//! Functions that let the tests see time, state and parameters from outside.

mod alarm;
mod archive;
mod fragile;
#[path = "../../../../app/examples/src/latest.rs"]
mod latest;
mod stateful;
mod stateless;
mod tally;

fn main() -> std::process::ExitCode {
    potok::main()
}
