//! Writes the benchmark's seeded inputs, and judges the outputs. Each command ends by printing its counts as JSON.

mod click_join;
mod expected;
mod ledger;
mod load;
mod plain;
mod windowed_sum;
mod words;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use potok_floor::client::Consumer;

use expected::{Expected, Sample};

#[derive(Parser)]
enum Command {
    /// Writes a workload's input, and a file with the outputs that its followed keys must have.
    Load(load::Load),
    /// Holds a topic's committed records against that file.
    Check {
        topic: String,
        #[command(flatten)]
        sample: Sample,
        #[arg(long)]
        expected: PathBuf,
        /// Values begin with a schema's id, which is reported and not compared.
        #[arg(long)]
        framed: bool,
    },
    /// Counts the committed records of a topic with one partition.
    Count { topic: String },
}

/// Calls `each` with the partition, key and value of what is committed by now in the first partitions.
fn read(topic: &str, partitions: i32, mut each: impl FnMut(i32, &[u8], &[u8])) {
    let mut consumer = Consumer::new(topic, partitions, &["enable.partition.eof=true"]);
    while !consumer.has_ended() {
        consumer.poll(|partition, _, key, value| each(partition, key, value));
    }
}

fn run(command: Command) -> Result<String, Box<dyn std::error::Error>> {
    match command {
        Command::Load(load) => Ok(load.run()?),
        Command::Check { topic, sample, expected, framed } => {
            let file = std::fs::read(expected)?;
            let (mut expected, mut verdict) = (Expected::parse(&file, sample, framed), Ok(()));
            read(&topic, sample.watched, |partition, key, value| {
                if verdict.is_ok() {
                    verdict = expected.judge(partition, key, value);
                }
            });
            verdict?;
            Ok(expected.summary())
        }
        Command::Count { topic } => {
            let mut records = 0;
            read(&topic, 1, |_, _, _| records += 1);
            Ok(format!(r#"{{"records": {records}}}"#))
        }
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(counts) => println!("{counts}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
