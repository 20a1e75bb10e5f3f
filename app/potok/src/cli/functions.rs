//! `functions`: what this program can run.

use clap::Args;
use potok_config::suggest;
use potok_functions::Entry;

use super::{Exit, print};

#[derive(Args)]
pub(super) struct Functions {
    /// Show only this function, in full
    name: Option<String>,
    /// Print the reference of the standard functions, as Markdown
    #[arg(long, conflicts_with = "name")]
    markdown: bool,
}

pub(super) fn run(arguments: &Functions) -> Result<(), Exit> {
    let entries = Entry::all();
    let text = match &arguments.name {
        None if arguments.markdown => potok_functions::markdown(),
        None => entries.iter().map(Entry::to_string).collect::<Vec<_>>().join("\n"),
        Some(name) => {
            entries.iter().find(|entry| entry.name() == name).map(|entry| format!("{entry:#}")).ok_or_else(|| {
                Exit::Usage(format!(
                    "this program has no function {name:?}; {}",
                    suggest(name, entries.iter().map(Entry::name))
                ))
            })?
        }
    };
    print(text.trim_end())
}
