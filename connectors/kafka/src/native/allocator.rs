//! mimalloc, for Rust and for librdkafka, which allocates for each record.

use libmimalloc_sys::{mi_option_purge_delay, mi_option_set};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default mimalloc keeps freed memory for a second, which under load is a third as much again as is in use.
const PURGE_AFTER_MS: std::ffi::c_long = 50;

/// Makes the allocator fit for a memory budget. Call it before any thread is started.
pub fn tune_allocator() {
    // SAFETY: the call only sets a number.
    unsafe { mi_option_set(mi_option_purge_delay, PURGE_AFTER_MS) }
}
