//! State that expires.

use potok::prelude::*;
use potok::testing::{Pipeline, secs};

use crate::state::{apply, changes};
use crate::support::*;

const TOMBSTONES: [&str; 4] = ["-v:it.value", "-m:it.map", "-b:it.list", "-l:it.list"];

fn expiring(clock: &str) -> Pipeline {
    let ttl = format!("{{ ttl: 10s, clock: {clock} }}");
    let mut it =
        Pipeline::new(&single("keep", &format!("state: {{ value: {ttl}, map: {ttl}, list: {ttl} }}"))).unwrap();
    apply(&mut it, 100, &["set v", "put x", "push 1"]);
    it
}

fn show(it: &mut Pipeline, second: i64) -> String {
    it.say("a", second, "show");
    it.ran().concat()
}

#[test]
fn on_the_wall_clock_each_entry_lives_from_its_last_write() -> Result {
    let mut it = expiring("wall_clock");
    it.advance_clock(Span::from_secs(5))?;
    apply(&mut it, 100, &["put y", "push 2"]);
    it.advance_clock(Span::from_millis(4_999))?;
    assert_eq!(show(&mut it, 100), "v|x1,y1|1,2");
    it.restart()?;
    it.advance_clock(Span::from_millis(1))?;
    assert_eq!(show(&mut it, 100), "|y1|2");
    Ok(())
}

#[test]
fn on_event_time_the_watermark_decides_and_the_clock_does_not() -> Result {
    let mut it = expiring("event_time");
    it.advance_clock(Span::from_secs(1_000))?;
    assert_eq!(show(&mut it, 109), "v|x1|1");
    assert_eq!(show(&mut it, 110), "||");
    Ok(())
}

#[test]
fn expired_state_is_deleted_though_its_key_never_comes_again() -> Result {
    for clock in ["wall_clock", "event_time"] {
        let mut it = expiring(clock);
        it.restart()?;
        it.advance_watermark(secs(110))?;
        it.advance_clock(Span::from_secs(10))?;
        assert_eq!(changes(&mut it), TOMBSTONES);
        it.upgrade(&single("split", ""))?;
    }
    Ok(())
}

#[test]
fn a_sweep_deletes_more_keys_than_one_batch_passes() -> Result {
    let mut it = Pipeline::builder(&single("count", "state: { total: { ttl: 10s } }")).without_cache().start()?;
    (0..3_000).for_each(|key| it.say(&key.to_string(), 1, ""));
    apply(&mut it, 1, &[]);
    it.advance_clock(Span::from_secs(10))?;
    assert_eq!(changes(&mut it), ["-v:it.total"; 3_000]);
    Ok(())
}

#[test]
fn a_value_written_without_a_ttl_does_not_keep_an_earlier_expiry() -> Result {
    let with_ttl = single("count", "state: { total: { ttl: 10s } }");
    let mut it = Pipeline::new(&with_ttl)?;
    apply(&mut it, 1, &[""]);
    it.upgrade(&single("count", ""))?;
    it.advance_clock(Span::from_secs(60))?;
    apply(&mut it, 1, &[""]);
    it.upgrade(&with_ttl)?;
    it.say("a", 1, "");
    assert_eq!(it.ran(), ["a=1", "a=2", "a=3"]);
    Ok(())
}
