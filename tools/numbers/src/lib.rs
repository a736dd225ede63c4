//! Reading, printing and judging the numbers that the unit works on.
//!
//! An element's *bits* are a `u64` here, whatever its [`Format`](mufu::Format). Its *word* is the
//! 32 bits that the hardware sees.

mod error;
mod float;
mod literal;
pub mod reference;
mod shown;
mod spread;
mod turns;

pub use error::Outcome;
pub use float::{Float, FormatExt};
pub use literal::{Digits, Literal, LiteralError, parse, parse_real};
pub use shown::{Shown, as_power_of_two, decimal, grouped, serialize_real, significant, ulps_text};
pub use spread::{Bucket, Spread};
