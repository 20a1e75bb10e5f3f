//! mimalloc, for Rust and for librdkafka, which allocates for each record.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::Duration;

use libmimalloc_sys::{mi_collect, mi_option_purge_delay, mi_option_set, mi_thread_init};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SWEEP_EVERY: Duration = Duration::from_secs(3);
static SWEEPS: AtomicU32 = AtomicU32::new(0);

/// Makes the allocator fit a memory budget, in bytes.
///
/// By default mimalloc keeps freed memory for a second, which under load is some hundreds of MiB. Returning it sooner
/// costs page faults, so only a small budget does that at once.
pub fn tune_allocator(budget: u64) {
    let delay_ms = if budget > 512 << 20 { 300 } else { 50 };
    // SAFETY: the call only sets a number.
    unsafe { mi_option_set(mi_option_purge_delay, delay_ms) };
    // It returns memory only when more is freed, so a pipeline that has calmed down would keep that of its last burst.
    static SWEEPER: Once = Once::new();
    let sweep = || {
        loop {
            thread::sleep(SWEEP_EVERY);
            SWEEPS.fetch_add(1, Ordering::Relaxed);
            // SAFETY: any thread may call them at any time. Without the first, the second can do nothing.
            unsafe {
                mi_thread_init();
                mi_collect(true);
            }
        }
    };
    SWEEPER
        .call_once(|| drop(thread::Builder::new().name("allocator".to_owned()).spawn(sweep).expect("a thread starts")));
}

/// Frees the calling thread's empty pages, once for each sweep.
#[inline]
pub(super) fn tidy_thread() {
    thread_local!(static SEEN: Cell<u32> = const { Cell::new(0) });
    let sweeps = SWEEPS.load(Ordering::Relaxed);
    if SEEN.replace(sweeps) != sweeps {
        // SAFETY: any thread may call it at any time.
        unsafe { mi_collect(false) };
    }
}
