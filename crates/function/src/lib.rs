//! The one interface to whatever can be evaluated: a [`Function`].
//!
//! Commands and bindings take a function, and never ask which kind it is.

mod batch;
mod card_code;
mod catalog;
mod function;
mod trace;

pub use batch::{Batch, Column, Evaluator, Model};
pub use card_code::{CardCode, MAP_KERNEL};
pub use catalog::{catalog, find};
pub use function::{Function, Identity, MAX_PORTS, Port};
pub use trace::{Step, UnitSteps};
