//! A program made ready to run.

mod lifetimes;
pub(super) mod planner;
mod steering;
pub(super) mod steps;
mod uniform;
