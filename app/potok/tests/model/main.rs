//! The rules of the programming model, checked with no broker.

mod avro;
mod components;
mod errors;
mod functions;
mod graphs;
mod ids;
mod keys;
mod kit;
mod lookups;
mod misuse;
mod modes;
mod parameters;
mod random_epochs;
mod random_history;
mod random_state;
mod refusals;
mod services;
mod simulation;
mod state;
mod support;
mod timer_chains;
mod timers;
mod tools;
mod ttl;
mod visitors;
mod watermarks;
