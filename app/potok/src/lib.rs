//! Potok is a stateful stream processor for Kafka. You write process functions in Rust, join them in YAML, and run one
//! program.
//!
//! A function is a struct whose fields say what it needs:
//!
//! ```no_run
//! use potok::prelude::*;
//!
//! #[function]
//! struct CountWords {
//!     total: State<u64>,
//!     counts: Output<u64>,
//! }
//!
//! impl Process for CountWords {
//!     type Input = String;
//!
//!     fn process(&mut self, _word: String, at: At) -> Result {
//!         let total = self.total.entry(at);
//!         *total += 1;
//!         self.counts.emit(at, *total);
//!         Ok(())
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     potok::main()
//! }
//! ```
//!
//! [`testing`] runs functions and pipelines with no broker.

mod app;
mod cli;
pub mod execution;
mod local;
mod scratch;
mod state_dir;

pub use app::App;
pub use potok_config::{Secret, Span};
pub use potok_core::format::headers::Headers;
pub use potok_core::{
    At, Batch, Counter, Dynamic, Emit, Error, Fired, Function, Gauge, Hooks, Input, ListState, Local, Lookup, MapKey,
    MapState, Message, MessageId, Output, Params, Process, ProcessBatch, ProcessKey, Provider, Result, Service, Source,
    State, SyncHook, TaskInfo, Tick, Timer, Timestamp, Visit,
};
pub use potok_core::{
    Decimal, Fields, Flow, Member, Moment, Names, Outline, Outputs, Refusal, Setup, Text, Value, Wiring, suggest,
};
pub use potok_functions::Expression;
pub use potok_macros::{Input, function, service};
pub use potok_schemas::Bytes;
pub use potok_testkit as testing;

/// What a function's module needs.
pub mod prelude {
    pub use crate::{
        At, Batch, Bytes, Counter, Dynamic, Emit, Error, Fired, Gauge, Hooks, Input, ListState, Local, Lookup,
        MapState, Output, Params, Process, ProcessBatch, ProcessKey, Provider, Result, Service, Span, State, SyncHook,
        TaskInfo, Timer, Timestamp, Visit, function, service,
    };
}

/// The parts that an [`App`] can replace, and the types that they speak in.
pub mod components {
    pub use potok_core::{Failure, Position, Record, Records, log, store};
    pub use potok_schemas::{Registry, RegistryError};
}

#[doc(hidden)]
pub mod __private {
    pub use potok_core::__private::*;
    pub use potok_core::execution::{SegmentRegistration, TypeRegistration};
}

/// The whole command line, for the functions that are linked into this program.
///
/// A crate of functions that `main` does not otherwise use needs `use functions as _;` to be linked.
///
/// Two functions cannot have one name:
///
/// ```standalone_crate
/// # use potok::prelude::*;
/// #[function]
/// struct Clean {}
///
/// #[function(name = "clean")]
/// struct Tidy {}
/// # impl Process for Clean { type Input = String; fn process(&mut self, _: String, _: At) -> Result { Ok(()) } }
/// # impl Process for Tidy { type Input = String; fn process(&mut self, _: String, _: At) -> Result { Ok(()) } }
///
/// let refusal = potok::testing::Harness::<Clean>::new("").err().unwrap().to_string();
/// assert!(refusal.contains("Tidy` are both registered as `clean`"), "{refusal}");
/// ```
pub fn main() -> std::process::ExitCode {
    App::new().main()
}
