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
