//! What a function's author implements and calls, apart from the fields.

pub(crate) mod at;
pub(crate) mod batch;
pub(crate) mod error;
pub(crate) mod forms;
pub(crate) mod function;
pub(crate) mod host;
pub(crate) mod input;
pub(crate) mod provider;
pub(crate) mod setup;
pub(crate) mod time;
