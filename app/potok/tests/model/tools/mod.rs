//! The state tools, on the runtime and a log in memory.

mod files;
mod growing;
mod keys;
mod names;
mod positions;
mod replays;
mod rig;
mod topics;
