#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod architecture;
mod arithmetic;
mod format;
mod integers;
mod rule;
mod strip;
mod vector;

pub use architecture::Architecture;
pub use arithmetic::Arithmetic;
pub use format::Format;
pub use integers::{Integer, IntegerRule};
pub use rule::{Batch, Rule, Term};
pub use strip::{LINES, Strip, WORDS};
pub use vector::Room;
