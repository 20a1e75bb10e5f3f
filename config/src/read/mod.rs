//! Reads a [`Spec`](crate::Spec) from the tree, checking each entry as it goes.

mod computation;
mod connection;
mod entry;
mod names;
mod node;
mod pipeline;
mod section;
mod stream;

pub(crate) use self::pipeline::{PIPELINE_KEYS, pipeline};
