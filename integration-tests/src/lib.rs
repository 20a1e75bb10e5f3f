//! `potok-containers`, and what points it at this repository's programs and examples. The servers run in containers, so
//! start the tests with `integration-tests/run`.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

pub use potok_containers::*;

/// The repository's root.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The path of one of the workspace's programs, built with the same profile as the tests.
pub fn program(name: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    test.ancestors().nth(2).expect("tests are in the profile's deps folder").join(name)
}

/// The path of a program that `integration-tests/run --long` has built with the release profile.
pub fn optimised_program(name: &str) -> PathBuf {
    program("").with_file_name("release").join(name)
}

/// A pipeline whose instances run `potok-examples` by default.
pub struct Pipeline(potok_containers::Pipeline);

impl Pipeline {
    /// A pipeline from a spec's text, whose schemas are relative to `config/examples`.
    pub fn new(kafka: &Kafka, spec: &str) -> Self {
        Self(potok_containers::Pipeline::from_text(kafka, program("potok-examples"), spec, &examples()))
    }

    /// One of the shipped examples.
    pub fn example(kafka: &Kafka, name: &str) -> Self {
        Self(potok_containers::Pipeline::load(
            kafka,
            program("potok-examples"),
            examples().join(format!("{name}.yaml")),
        ))
    }
}

impl Deref for Pipeline {
    type Target = potok_containers::Pipeline;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Pipeline {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

fn examples() -> PathBuf {
    repository().join("config/examples")
}
