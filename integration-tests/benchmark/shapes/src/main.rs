//! Runs the specs in `specs/`.

use potok_shapes as _;

fn main() -> std::process::ExitCode {
    potok::main()
}
