//! Random specs on random clusters: `apply` does what `plan` says, once, and nothing else.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use potok::prelude::*;
use potok_config::{Overrides, Spec};
use potok_core::log::{LiveTopic, Log, NewTopic, TopicChange};
use potok_core::plan::Plan;
use potok_memory::MemoryLog;
use potok_runtime::deploy::{self, Assurances, Status};
use potok_schemas::Codec;

#[derive(Input)]
enum Side {
    Left(String),
    Right(String),
}

#[function]
struct Deployed {
    held: State<String>,
    out: Output<String>,
}

impl Process for Deployed {
    type Input = Side;

    fn process(&mut self, (Side::Left(value) | Side::Right(value)): Side, at: At) -> Result {
        let before = self.held.set(at, value);
        self.out.emit(at, before.unwrap_or_default());
        Ok(())
    }
}

const CONFIGS: [&str; 3] = ["segment.ms", "flush.ms", "retention.ms"];

/// Each setting, one time in so many.
fn some(random: &mut Rng, settings: &[(&str, u8)]) -> String {
    settings.iter().filter(|(_, rarity)| random.u8(..*rarity) == 0).map(|(setting, _)| format!("{setting}, ")).collect()
}

fn spec(random: &mut Rng) -> String {
    let mut stream = |name: &str| {
        let partitions = format!("partitions: {}", random.u32(2..4));
        let configs = format!("configs: {{ {}: {} }}", CONFIGS[random.usize(..2)], random.u8(1..3));
        let own = some(random, &[(&partitions, 3), (&configs, 2), ("managed: false", 8)]);
        let read = some(random, &[("repartition: true", 4)][..usize::from(name != "out")]);
        format!("  {name}: {{ {own}{read}topic: {name} }}\n")
    };
    let streams = ["left", "right", "out"].map(&mut stream).concat();
    format!(
        "name: p\n{}topics: {{ {}format: json }}\nstreams:\n{streams}computations:\n  \
         c: {{ function: deployed, inputs: {{ left: left, right: right }} }}\n",
        if random.bool() { "partitions: 2\n" } else { "" },
        some(random, &[("configs: { segment.ms: 5 }", 2), ("managed: false", 10)]),
    )
}

fn look(plan: &Plan, log: &dyn Log) -> Vec<Option<LiveTopic>> {
    plan.topics.iter().map(|topic| log.inspect(&topic.name).unwrap()).collect()
}

#[test]
fn apply_is_repeatable_and_changes_only_what_the_spec_names() {
    let (mut applied, mut refused) = (0, 0);
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let text = spec(&mut random);
        let spec = Spec::parse(&text, Path::new("p.yaml"), &Overrides::default()).unwrap();
        let plan = Arc::new(Plan::new(spec, &|_| Ok(Codec::json()), &BTreeMap::new()).unwrap());
        let log: Arc<dyn Log> = Arc::new(MemoryLog::new("p.tasks".into()));
        for topic in &plan.topics {
            let mut configs = topic.role.cleanup().configs();
            configs.extend(CONFIGS.map(|name| (name.to_owned(), random.u8(1..3).to_string())));
            let new = NewTopic { partitions: Some(random.u32(2..4)), replication: None, configs };
            log.alter(&topic.name, &TopicChange::Create(new), random.bool()).unwrap();
        }

        let before = look(&plan, &*log);
        let planned = deploy::plan(&plan, &log, Assurances::default()).unwrap();
        assert_eq!(look(&plan, &*log), before, "seed {seed}");
        let made = deploy::apply(&plan, &log, Assurances::default()).unwrap();
        let after = look(&plan, &*log);
        if planned.status() == Status::Refused {
            assert_eq!((made, after), (planned, before), "seed {seed}");
            refused += 1;
            continue;
        }
        // What follows from the broker's default is known only afterwards.
        if plan.spec.partitions.is_some() {
            assert_eq!(made, planned, "seed {seed}");
        } else if made.status() == Status::Refused {
            continue;
        }
        applied += 1;
        for ((topic, before), after) in plan.topics.iter().zip(before).zip(&after) {
            let (after, Some(before)) = (after.as_ref().unwrap(), before) else { continue };
            let own = topic.stream.as_ref().map(|stream| &plan.spec.streams.get(stream).unwrap().settings);
            let shared = &plan.spec.topics.shared;
            if own.and_then(|own| own.managed).or(shared.managed) == Some(false) {
                assert_eq!(*after, before, "seed {seed}");
                continue;
            }
            let mut expected = before.configs;
            let named = shared.configs.iter().chain(own.into_iter().flat_map(|own| &own.configs));
            expected.extend(named.map(|(name, value)| (name.clone(), value.value.clone())));
            assert!(after.configs == expected && after.partitions >= before.partitions, "seed {seed}: {}", topic.name);
        }
        assert_eq!(
            deploy::apply(&plan, &log, Assurances::default()).unwrap().status(),
            Status::Unchanged,
            "seed {seed}"
        );
        assert_eq!(look(&plan, &*log), after, "seed {seed}");
    }
    assert!(applied > 100 && refused > 100, "{applied} applied and {refused} refused");
}
