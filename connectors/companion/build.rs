//! Generates the protocol's types. `protox` parses the file, so the build needs no `protoc`.

const FOLDER: &str = "../../schemas/proto";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={FOLDER}/companion.proto");
    let files = protox::compile(["companion.proto"], [FOLDER])?;
    Ok(tonic_prost_build::configure().build_transport(false).compile_fds(files)?)
}
