//! What the floor and the feed share. None of it is Potok's code, so that neither depends on what it measures.

pub mod avro;
pub mod client;
mod outbox;

pub use outbox::Outbox;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
