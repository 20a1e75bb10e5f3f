//! A long run under load and random faults. `POTOK_SOAK_SECONDS` is its length, and `POTOK_SOAK_SEED` chooses the faults.

use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use potok_integration_tests::{Broker, Instance, Kafka, Process};

use crate::fixtures::Load;

/// The copy that lives throughout is measured after each of this many parts of the run.
const PARTS: u32 = 4;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is a whole number")))
}

struct Soak {
    load: Load,
    random: Rng,
    /// It is frozen at times, and never ended.
    survivor: Process,
    /// The copies that come and go.
    others: [(Instance, Option<Process>); 2],
}

impl Soak {
    /// Causes a fault, mends it, and says what it was.
    fn strike(&mut self) -> String {
        // Some outlast a session and a transaction, which time out after 10 s.
        let outage = Duration::from_millis(self.random.u64(500..14_000));
        let kafka = &self.load.pipeline.kafka;
        let freeze = |copy: &mut Process| {
            copy.freeze();
            sleep(outage);
            copy.thaw();
        };
        let broker = kafka.brokers().nth(self.random.usize(..3)).unwrap();
        let fail = |what: &str, fail: fn(&Broker), mend: fn(&Broker)| {
            kafka.await_in_sync();
            fail(&broker);
            sleep(outage);
            mend(&broker);
            format!("{what} broker {} for {outage:.1?}", broker.id())
        };
        let (instance, running) = &mut self.others[self.random.usize(..2)];
        let fault = match (self.random.u8(..12), running.as_mut()) {
            (0, _) => return fail("kill", Broker::kill, Broker::start),
            (1, _) => return fail("freeze", Broker::freeze, Broker::thaw),
            (2, _) => return fail("stop", Broker::stop, Broker::start),
            (3, _) => {
                freeze(&mut self.survivor);
                return format!("freeze the survivor for {outage:.1?}");
            }
            (_, None) => {
                *running = Some(instance.start());
                "add a copy"
            }
            (4 | 5, Some(copy)) => {
                freeze(copy);
                return format!("freeze a copy for {outage:.1?}");
            }
            (6 | 7, Some(copy)) => {
                copy.kill();
                *copy = instance.start();
                "kill a copy and start it again"
            }
            (8 | 9, Some(copy)) => {
                copy.kill();
                instance.wipe();
                *copy = instance.start();
                "kill a copy and start it without its disk"
            }
            (10, Some(copy)) => {
                copy.kill();
                *running = None;
                "kill a copy for good"
            }
            (_, Some(copy)) => {
                copy.stop();
                *running = None;
                "stop a copy"
            }
        };
        running.iter_mut().for_each(|copy| copy.await_event("starting"));
        fault.to_owned()
    }

    /// The survivor's figures when it has all tasks and the cluster is well. Each is the least of half a minute.
    fn measure(&mut self) -> [u64; FIGURES.len()] {
        self.others.iter_mut().filter_map(|(_, running)| running.take()).for_each(|mut copy| copy.stop());
        self.load.pipeline.kafka.await_in_sync();
        self.load.await_progress();
        let (instance, mut least) = (self.load.instance("survivor"), [u64::MAX; FIGURES.len()]);
        // The restores' connection keeps the memory of its largest fetch, and is closed within 20 s.
        for _ in 0..120 {
            sleep(Duration::from_millis(250));
            let (copy, files) = (&self.survivor, instance.files());
            let disk: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
            let now = [copy.memory() >> 10, copy.open_files(), copy.threads(), files.len() as u64, disk >> 10];
            least.iter_mut().zip(now).for_each(|(least, now)| *least = now.min(*least));
        }
        least
    }
}

/// Each figure, and by how much it may exceed its first measure besides a fifth of that.
const FIGURES: [(&str, u64); 5] =
    [("memory, KiB", 4_096), ("open files", 8), ("threads", 4), ("state files", 0), ("state disk, KiB", 1_024)];

#[test]
#[ignore = "long"]
fn a_run_under_random_faults_ends_exact_and_flat() {
    let length = Duration::from_secs(setting("POTOK_SOAK_SECONDS", 1_200));
    let seed = setting("POTOK_SOAK_SEED", fastrand::u64(..1_000_000));
    println!("POTOK_SOAK_SEED={seed}");
    let load = Load::start(&Kafka::options().three_brokers().start());
    let (survivor, others) = (load.instance("survivor").start(), ["b", "c"].map(|name| (load.instance(name), None)));
    let mut soak = Soak { load, random: Rng::with_seed(seed), survivor, others };
    soak.load.await_progress();

    let (start, mut faults, mut measures) = (Instant::now(), 0, Vec::new());
    for part in 1..=PARTS {
        while start.elapsed() < length * part / PARTS {
            println!("{:>5} s: {}", start.elapsed().as_secs(), soak.strike());
            faults += 1;
            // The others meet a pipeline that has yet to recover.
            if soak.random.u8(..3) > 0 {
                soak.load.await_progress();
            }
        }
        measures.push(soak.measure());
    }
    soak.load.await_purge();
    let inputs = soak.load.finish(|| soak.survivor.stop());

    println!("{inputs} inputs and {faults} faults in {} s; the output is exact", start.elapsed().as_secs());
    let series = |figure: usize| measures.iter().map(|measure| measure[figure]).collect::<Vec<_>>();
    FIGURES.iter().enumerate().for_each(|(figure, (name, _))| println!("{name:>16}: {:?}", series(figure)));
    for (figure, (name, slack)) in FIGURES.into_iter().enumerate() {
        let series = series(figure);
        assert!(series.iter().all(|later| *later <= series[0] + series[0] / 5 + slack), "{name} grew: {series:?}");
    }
}
