//! Potok's HTTP API and console.
//!
//! An [`Operator`] does all that an operator can ask for, with blocking calls. The command line calls it, and so does
//! the [`Server`] that each running copy has.

mod console;
mod gate;
mod listen;
pub mod operator;
mod refusal;
mod routes;
mod server;

pub use listen::{Advertise, Listen, Settings, Token};
pub use operator::Operator;
pub use refusal::Refusal;
pub use server::{Metrics, Server};
