//! The engine: it runs one task's batches, and closes, confirms or takes back its epochs.
//!
//! A driver repeats these steps. It gives each [`Inbox`] the records that it wants, calls [`Task::run`] for each stage,
//! and now and then calls [`Task::close_epoch`]. It commits what that returns, and calls [`Task::confirm`] or
//! [`Task::undo`]; the next epoch can run meanwhile. With nothing uncommitted it can write [`Task::checkpoint`] to the
//! store, and then [`Task::shrink`] the cache.

mod arrivals;
mod context;
mod counts;
mod edge;
mod fault;
mod inbox;
mod journey;
mod keys;
mod meter;
mod node;
mod outbox;
mod patrol;
mod relay;
mod shape;
mod sink;
mod stage;
mod stamp;
mod task;
mod trace;

pub use arrivals::Arrivals;
pub use context::Context;
pub use counts::Counts;
pub use edge::{Edges, MessageType, Tap};
pub use fault::{Fault, FaultKind, printable, printable_cause};
pub use inbox::Inbox;
pub use journey::{Journey, Sample, Tracing};
pub use keys::Slot;
pub use outbox::too_large;
pub use relay::{Handled, Offer, Relay, TimerChange};
pub use shape::Shape;
pub(crate) use sink::LATEST_TIMESTAMP;
pub use stage::{Pending, Stage};
pub use stamp::Stamp;
pub use task::{Closed, Setup, Task};
pub use trace::{Parent, Sighting, Whereabouts};

pub(crate) use keys::{NO_SLOT, warm};
pub(crate) use node::{Node, TypedNode};
pub(crate) use patrol::Patrol;
pub(crate) use stamp::Extra;
