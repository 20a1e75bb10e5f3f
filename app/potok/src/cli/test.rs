//! `test`: cases in YAML.

use std::io;
use std::path::PathBuf;

use clap::Args;
use potok_testkit::{Cases, Tally};

use super::Exit;
use crate::App;

#[derive(Args)]
pub(super) struct Test {
    /// Files of cases, pipelines that have one beside them, or directories to search for *.test.yaml
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the cases that have this text in their file's path or their name
    #[arg(long, short, value_name = "TEXT")]
    filter: Option<String>,
}

pub(super) fn run(app: &App, test: Test) -> Result<(), Exit> {
    let cases = Cases::new(test.paths).filter(&test.filter.unwrap_or_default()).services(app.services.clone());
    // A reader that has gone must not make cases that did not run look as if they had passed.
    match cases.run(&mut io::stdout()).map_err(|error| Exit::Failed(format!("cannot write the report: {error}")))? {
        Tally { refused: 1.., .. } => Err(Exit::Usage("not every case could be run".to_owned())),
        Tally { failed: 1.., .. } => Err(Exit::Failed("not every case has passed".to_owned())),
        _ => Ok(()),
    }
}
