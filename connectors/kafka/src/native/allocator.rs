//! mimalloc, for Rust and for librdkafka, which allocates for each record.

use libmimalloc_sys::{mi_option_purge_delay, mi_option_set};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Makes the allocator fit a memory budget, in bytes.
///
/// By default mimalloc keeps freed memory for a second, which under load is some hundreds of MiB. Returning it sooner
/// costs page faults, so only a small budget does that at once.
pub fn tune_allocator(budget: u64) {
    let delay_ms = if budget > 512 << 20 { 300 } else { 50 };
    // SAFETY: the call only sets a number.
    unsafe { mi_option_set(mi_option_purge_delay, delay_ms) }
}
