//! The standard functions, through the test kit.

mod aggregate;
mod expressions;
mod generate;
mod joins;
mod loading;
mod manual;
mod mixing;
mod simple;
mod simulations;

use potok::Value;
use potok_testkit::{Builder, Pipeline, TestRecord, secs};

/// A spec that takes `in` through these steps to `out`. It has the topics `other` and `side` if the steps name them.
fn spec(steps: &str) -> String {
    let used = ["in", "out"].into_iter().chain(["other", "side"].into_iter().filter(|name| steps.contains(name)));
    let streams: String =
        used.map(|name| format!("  {name}: {{ topic: {name}, format: json, disorder: 5s }}\n")).collect();
    let steps: String = steps.trim().lines().map(|line| format!("      {line}\n")).collect();
    format!(
        "computations:\n  it:\n    input: in\n    output: out\n    steps:\n{steps}dead_letters: true\nstreams:\n{streams}"
    )
}

fn builder(steps: &str) -> Builder {
    Pipeline::builder(&spec(steps))
}

struct Rig(Pipeline);

impl Rig {
    #[track_caller]
    fn new(steps: &str) -> Rig {
        Rig(builder(steps).start().unwrap())
    }

    /// Sends and runs lines of `KEY SECONDS JSON`, in which `-` is a tombstone.
    #[track_caller]
    fn send(&mut self, stream: &str, lines: &[&str]) -> &mut Rig {
        for line in lines {
            let [key, time, json] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let record =
                if json == "-" { TestRecord::tombstone() } else { TestRecord::bytes(json.replace('\'', "\"")) };
            self.0.send_all(stream, [record.key(key).time(secs(time.parse().unwrap()))]);
        }
        self.0.run().unwrap();
        self
    }

    /// Checks a stream's new records, as `KEY JSON`.
    #[track_caller]
    fn gives(&mut self, stream: &str, wanted: &[&str]) -> &mut Rig {
        let got = self.0.take_records::<Value>(stream).into_iter().map(|record| {
            let value = record.value.map_or("-".to_owned(), |value| value.to_string().replace('"', "'"));
            format!("{} {value}", record.key.unwrap_or_default())
        });
        assert_eq!(got.collect::<Vec<_>>(), wanted, "dead letters: {:?}", self.0.take_dead_letters());
        self
    }

    /// Checks words of each new dead letter's cause.
    #[track_caller]
    fn rejects(&mut self, wanted: &[&str]) -> &mut Rig {
        let got: Vec<_> = self.0.take_dead_letters().into_iter().map(|letter| letter.cause).collect();
        assert!(got.len() == wanted.len() && got.iter().zip(wanted).all(|(got, words)| got.contains(words)), "{got:?}");
        self
    }

    fn finish(&mut self) -> &mut Rig {
        self.0.finish().unwrap();
        self
    }

    fn restart(&mut self) -> &mut Rig {
        self.0.restart().unwrap();
        self
    }
}
