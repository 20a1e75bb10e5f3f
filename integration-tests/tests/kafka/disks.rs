//! A state disk that is full, or whose files are damaged.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use potok_integration_tests::{Instance, Kafka, Process, Record};
use rustix::process::{Pid, Resource, getrlimit, prlimit};

use crate::fixtures::{Latest, REBUILDING, RUNNING, TASKS};

const PAGE: usize = 4096;

/// A value for each of many keys, which take 2 MB in each task's store.
fn bulk(value: &str) -> Vec<Record> {
    (0..8_000).map(|key| Record::new(format!("{key:x<1000}"), format!("{value}-{key}"))).collect()
}

/// Fills the disk with state, and checks all of that state once there is room again.
fn overflow(mut latest: Latest, mut process: Process, complaint: &str, make_room: impl FnOnce(&Process)) {
    latest.write(bulk("first"));
    process.await_event(complaint);
    latest.write_round();
    make_room(&process);
    latest.write(bulk("second"));
    latest.finish(&mut process);
}

#[test]
fn a_store_that_cannot_grow_waits_until_it_can() {
    let latest = Latest::new(&Kafka::shared());
    // The limit is in blocks of 512 bytes. With the signal ignored, a write past it fails.
    let limited =
        latest.pipeline.instance("a").under(&["/bin/sh", "-c", r#"trap '' XFSZ; ulimit -S -f 3000; exec "$@""#, "sh"]);
    let process = limited.start();
    overflow(latest, process, "File too large", |process| {
        prlimit(Pid::from_raw(process.id() as i32), Resource::Fsize, getrlimit(Resource::Fsize)).unwrap();
    });
}

#[test]
#[ignore = "long, and needs user namespaces"]
fn a_full_disk_is_reported_and_waited_out() {
    let latest = Latest::new(&Kafka::shared());
    let instance = latest.pipeline.instance("a");
    let disk = instance.state_dir();
    fs::create_dir(&disk).unwrap();
    let mount = r#"mount -t tmpfs -o size=128m tmpfs "$POTOK_STATE_DIR" && exec "$@""#;
    let mut process = instance.under(&["unshare", "--map-root-user", "--mount", "/bin/sh", "-c", mount, "sh"]).start();
    process.await_events(RUNNING, TASKS);

    // Only that process sees the mount.
    let ballast = PathBuf::from(format!("/proc/{}/root{}/ballast", process.id(), disk.display()));
    let full = io::copy(&mut io::repeat(1).take(129 << 20), &mut fs::File::create(&ballast).unwrap());
    assert_eq!(full.unwrap_err().kind(), io::ErrorKind::StorageFull);
    overflow(latest, process, "No space left on device", |_| fs::remove_file(&ballast).unwrap());
}

fn damage(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

/// Changes one bit wherever `text` is, which leaves redb's structure sound and the value wrong.
fn misspell(bytes: &mut [u8], text: &str) {
    let places: Vec<_> = (0..bytes.len()).filter(|place| bytes[*place..].starts_with(text.as_bytes())).collect();
    assert!(!places.is_empty(), "the store does not hold {text:?}");
    places.into_iter().for_each(|place| bytes[place] ^= 0x20);
}

/// Damages a copy's stores whose names start with `prefix`, where they hold `text`.
pub(crate) fn misspell_stores(instance: &Instance, prefix: &str, text: &str) {
    let stores = instance.files().into_iter().filter(|file| file.extension().is_some_and(|end| end == "redb"));
    let stores: Vec<_> =
        stores.filter(|file| file.file_name().unwrap().to_string_lossy().starts_with(prefix)).collect();
    assert!(!stores.is_empty(), "there is no store {prefix}");
    stores.iter().for_each(|file| damage(file, |bytes| misspell(bytes, text)));
}

#[test]
fn damaged_stores_are_rebuilt() {
    let mut latest = Latest::new(&Kafka::shared());
    let instance = latest.pipeline.instance("a");
    latest.write_rounds(1, 4_000);
    instance.run_to_end(0);

    let store = |task| instance.state_dir().join(format!("{}/task-{task}.redb", latest.pipeline.name));
    // This bit of the header chooses between the last two commits.
    damage(&store(0), |bytes| bytes[9] ^= 1);
    damage(&store(1), |bytes| bytes.chunks_mut(PAGE).skip(3).step_by(2).for_each(|page| page.fill(0xa5)));
    damage(&store(2), |bytes| bytes.truncate(bytes.len() / PAGE / 2 * PAGE));
    misspell_stores(&instance, "task-3", "round-1");

    let mut process = instance.start();
    latest.write_rounds(1, 4_000);
    latest.finish(&mut process);
    assert_eq!(process.events(REBUILDING).len(), TASKS);
}
