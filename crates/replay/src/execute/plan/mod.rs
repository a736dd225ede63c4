//! A program made ready to run.

mod implicit;
mod lifetimes;
pub(super) mod payloads;
pub(super) mod planner;
mod steering;
pub(super) mod steps;
mod uniform;
