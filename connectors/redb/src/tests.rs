//! The store against a plain map.

use super::*;

type Model = BTreeMap<Vec<u8>, Vec<u8>>;

fn contents(store: &dyn Store, table: &str) -> Model {
    let mut found = Model::new();
    store.scan(table, &[], &mut |key, value| found.insert(key.to_vec(), value.to_vec()).is_none()).unwrap();
    found
}

#[test]
fn random_updates_agree_with_a_map_across_reopening() {
    let (directory, mut random, mut model) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(7), Model::new());
    for round in 0..20 {
        let (store, mut update) =
            (RedbStores::new(directory.path()).open("task-0", 1 << 20).unwrap(), Update::default());
        for _ in 0..300 {
            // The range grows, so that each update has keys both inside the table and past its end.
            let key = random.u16(..100 * (round + 1)).to_be_bytes().to_vec();
            let value = (random.u8(..4) > 0).then(|| vec![random.u8(..); random.usize(..50)]);
            update.put("v:a.b", &key, value.as_deref());
            match value {
                Some(value) => model.insert(key, value),
                None => model.remove(&key),
            };
        }
        store.write(&update, true).unwrap();
        assert_eq!(contents(&*store, "v:a.b"), model);
        assert_eq!(store.last_key("v:a.b").unwrap().as_ref(), model.keys().next_back());
        assert_eq!(store.tables().unwrap(), [("v:a.b".to_owned(), model.len() as u64)].into());
    }
}

#[test]
fn a_file_that_is_no_database_opens_as_an_empty_store() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("task-0.redb"), vec![0x5a; 100_000]).unwrap();
    let store = RedbStores::new(directory.path()).open("task-0", 1 << 20).unwrap();
    assert_eq!(store.tables().unwrap(), BTreeMap::new());
}

/// A store whose history has left free pages, and an older commit, in its file.
fn used_store(directory: &Path) -> (Arc<dyn Store>, Model) {
    let (store, mut model) = (RedbStores::new(directory).open("task-0", 1 << 20).unwrap(), Model::new());
    for round in 0..4 {
        let mut update = Update::default();
        for key in (0..200_u32).step_by(round + 1) {
            // One value takes several pages.
            let value = vec![round as u8; if key == 0 { 10_000 } else { 100 }];
            update.put("v:a.b", &key.to_be_bytes(), Some(&value));
            model.insert(key.to_be_bytes().to_vec(), value);
        }
        store.write(&update, true).unwrap();
    }
    (store, model)
}

/// The files as they are, which is how a kill would leave them.
fn files(directory: &Path) -> [Vec<u8>; 2] {
    ["task-0.redb", "task-0.sums"].map(|name| std::fs::read(directory.join(name)).unwrap())
}

/// Whether a store with these files still has the model. If not, it must have given nothing wrong, and be empty now.
#[track_caller]
fn survives(files: &[Vec<u8>; 2], model: &Model) -> bool {
    let directory = tempfile::tempdir().unwrap();
    for (name, bytes) in ["task-0.redb", "task-0.sums"].into_iter().zip(files) {
        std::fs::write(directory.path().join(name), bytes).unwrap();
    }
    let open = || RedbStores::new(directory.path()).open("task-0", 1 << 20).unwrap();
    let (store, mut found) = (open(), Model::new());
    match store.scan("v:a.b", &[], &mut |key, value| found.insert(key.to_vec(), value.to_vec()).is_none()) {
        Ok(()) => assert!(found == *model || store.tables().unwrap().is_empty()),
        Err(_) => {
            assert!(found.iter().all(|(key, value)| model.get(key) == Some(value)));
            assert!(store.has_failed());
            drop(store);
            assert_eq!(open().tables().unwrap(), BTreeMap::new());
        }
    }
    found == *model
}

#[test]
fn a_changed_bit_anywhere_gives_the_right_data_or_an_empty_store() {
    let (directory, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(11));
    let (store, model) = used_store(directory.path());
    let killed = files(directory.path());
    drop(store);
    for intact in [killed, files(directory.path())] {
        assert!(survives(&intact, &model));
        let mut flip = |file: usize, byte: usize| {
            let mut files = intact.clone();
            files[file][byte] ^= 1 << random.u8(..8);
            survives(&files, &model)
        };
        // The header's first bytes say which commit counts, and how large the file is.
        assert!((0..32).chain((32..512).step_by(60)).all(|byte| !flip(0, byte)));
        let pages = 1..intact[1].len() / sums::SUM;
        let written = pages.filter(|page| intact[1][page * sums::SUM..][..sums::SUM] != [0; sums::SUM]);
        let mut lost = 0;
        for page in written {
            let in_use = !flip(0, page * sums::PAGE + page * 37 % 200);
            assert!(!in_use || !flip(1, page * sums::SUM));
            lost += usize::from(in_use);
        }
        assert!(lost > 8, "only {lost} pages were in use");
    }
}

#[test]
fn a_file_that_is_cut_short_or_lacks_its_sums_opens_as_an_empty_store() {
    let directory = tempfile::tempdir().unwrap();
    let (_store, model) = used_store(directory.path());
    let [pages, sums] = files(directory.path());
    let used = sums.len() / sums::SUM * sums::PAGE;
    for length in [0, 100, sums::PAGE, used / 2, used - sums::PAGE, pages.len() - 1] {
        assert!(!survives(&[pages[..length].to_vec(), sums.clone()], &model), "{length}");
    }
    assert!(!survives(&[pages, Vec::new()], &model));
}

#[test]
fn a_kill_takes_back_only_what_was_not_durable() {
    let directory = tempfile::tempdir().unwrap();
    let (store, model) = used_store(directory.path());
    let mut update = Update::default();
    // More than the cache holds, so that pages reach the file before their sums do.
    (0..3_000_u32).for_each(|key| update.put("v:a.b", &key.to_be_bytes(), Some(&[9; 1_000])));
    store.write(&update, false).unwrap();
    assert!(survives(&files(directory.path()), &model));
}

#[test]
fn a_store_is_opened_by_one_at_a_time() {
    let directory = tempfile::tempdir().unwrap();
    let (store, model) = used_store(directory.path());
    assert!(matches!(RedbStores::new(directory.path()).open("task-0", 1 << 20), Err(Failure::Retry(_))));
    drop(store);
    assert!(survives(&files(directory.path()), &model));
}

#[test]
fn the_filter_hides_no_entry_while_keys_come_and_go() {
    let (directory, mut random, mut model) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(8), Model::new());
    let store = RedbStores::new(directory.path()).open("task-0", 64 << 10).unwrap();
    let key = |number: u32| {
        let mut key = Vec::new();
        potok_core::format::entry::put_key(&mut key, &number.to_be_bytes());
        key
    };
    for round in 0..12 {
        let mut update = Update::default();
        for _ in 0..2_000 {
            let (entry, value) = ([key(random.u32(..3_000)), vec![0; random.usize(..3)]].concat(), random.bool());
            update.put("m:a.b", &entry, value.then_some(&[round]));
            drop(if value { model.insert(entry, vec![round]) } else { model.remove(&entry) });
        }
        store.write(&update, false).unwrap();
        for key in (0..4_000).map(key) {
            assert_eq!(store.get("m:a.b", &key, &mut Vec::new()).unwrap(), model.contains_key(&key));
            let has_any = model.range(key.clone()..).next().is_some_and(|(entry, _)| entry.starts_with(&key));
            assert_eq!(store.scan_key("m:a.b", &key, &mut |_, _| true).unwrap(), has_any);
        }
    }
}
