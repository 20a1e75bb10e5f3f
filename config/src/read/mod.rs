//! Reads a [`Spec`](crate::Spec) from the tree, checking each entry as it goes.

mod cases;
mod companion;
mod computation;
mod connection;
mod entry;
mod environment;
mod execution;
mod formats;
mod names;
mod node;
mod pipeline;
mod registry;
mod section;
mod steps;
mod stream;
mod topics;

pub(crate) use self::cases::{CASE_FILE_KEYS, case_file};
pub(crate) use self::environment::choose;
pub(crate) use self::execution::{instance, some_instances};
pub(crate) use self::pipeline::pipeline;
