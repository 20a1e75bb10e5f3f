//! Functions that let the tests see time, state and parameters from outside.

mod alarm;
mod archive;
mod audit;
mod companion;
mod fragile;
#[path = "../../../../app/examples/src/latest.rs"]
mod latest;
mod script;
mod stateful;
mod stateless;
mod tally;

fn main() -> std::process::ExitCode {
    if std::env::var_os("POTOK_ROLE").is_some_and(|role| role == "companion") {
        companion::serve();
    }
    potok::main()
}
