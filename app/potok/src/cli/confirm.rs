//! Showing what an edit will do, and asking before it is made.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use potok_runtime::tools::{Edit, Move, Summary};

use super::{Exit, print};

#[derive(Args)]
pub(super) struct Confirmation {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Only show what would be done
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

impl Confirmation {
    pub(super) fn carry_out(&self, edit: Edit<'_>) -> Result<(), Exit> {
        let unchanged = |cause: &str| Exit::Failed(format!("nothing was changed: {cause}"));
        describe(edit.summary()).iter().try_for_each(print).map_err(|_| unchanged("the output cannot be written"))?;
        if self.dry_run {
            return Ok(());
        } else if !self.yes && !edit.summary().is_harmless() {
            if !io::stdin().is_terminal() {
                return Err(unchanged("there is no terminal to ask on; to go ahead, add `--yes`"));
            } else if !ask().unwrap_or(false) {
                return Err(unchanged("the answer was not yes"));
            }
        }
        edit.apply()?;
        print("Done.")
    }
}

fn ask() -> io::Result<bool> {
    write!(io::stderr(), "Go ahead? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn describe(summary: &Summary) -> Vec<String> {
    let mut lines: Vec<_> =
        summary.widened.iter().map(|(topic, count)| format!("topic {topic}: widen to {count} partitions")).collect();
    for (state, change) in &summary.states {
        let counts =
            [("delete", change.deleted), ("replace", change.replaced), ("add", change.added), ("move", change.moved)];
        let counts: Vec<_> =
            counts.iter().filter(|(_, count)| *count > 0).map(|(verb, count)| format!("{verb} {count}")).collect();
        lines.push(format!("{state}: {}", counts.join(", ")));
    }
    if summary.states.is_empty() {
        lines.push("No entry of state changes.".to_owned());
    }
    let place = |offset: &Option<i64>| offset.map_or("the beginning".to_owned(), |offset| format!("offset {offset}"));
    for Move { input, partition, from, to } in &summary.positions {
        lines.push(format!("input {input} partition {partition}: from {} to {}", place(from), place(to)));
    }
    lines.extend(summary.notes.iter().cloned());
    lines
}
