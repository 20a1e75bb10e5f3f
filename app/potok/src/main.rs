//! The `potok` program.

fn main() -> std::process::ExitCode {
    potok::main()
}
