//! Makes the threads that talk to Kafka give back the empty pages of their heaps, librdkafka's own threads included.
//!
//! A thread of mimalloc keeps a page for each size that it has used, and only the thread itself can let that go. With a
//! few dozen threads, every burst would leave the process a little larger.

use std::ffi::{c_char, c_int, c_void};

use rdkafka::bindings::*;
use rdkafka::config::NativeClientConfig;

use super::FINE;

/// Tidies the calling thread's heap, if it has not for some seconds.
#[inline]
pub(super) fn tidy() {
    #[cfg(feature = "mimalloc")]
    super::allocator::tidy_thread();
}

/// Makes the threads of a client that is made from this configuration call [`tidy`] when they get an answer.
pub(super) fn tidy_threads_of(config: &NativeClientConfig) {
    // SAFETY: the configuration is live, and the name is copied.
    unsafe {
        rd_kafka_conf_interceptor_add_on_new(config.ptr(), c"heaps".as_ptr(), Some(attach), std::ptr::null_mut())
    };
}

unsafe extern "C" fn attach(
    client: *mut rd_kafka_t,
    _: *const rd_kafka_conf_t,
    nothing: *mut c_void,
    _: *mut c_char,
    _: usize,
) -> rd_kafka_resp_err_t {
    unsafe { rd_kafka_interceptor_add_on_response_received(client, c"heaps".as_ptr(), Some(answered), nothing) }
}

extern "C" fn answered(
    _: *mut rd_kafka_t,
    _: c_int,
    _: *const c_char,
    _: i32,
    _: i16,
    _: i16,
    _: i32,
    _: usize,
    _: i64,
    _: rd_kafka_resp_err_t,
    _: *mut c_void,
) -> rd_kafka_resp_err_t {
    tidy();
    FINE
}
