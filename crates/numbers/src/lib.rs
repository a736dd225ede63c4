//! Reading and printing the numbers that the unit works on.
//!
//! An element's *bits* are a `u64` here, whatever its [`Type`].

mod float;
mod input_blocks;
mod literal;
mod random;
mod shown;
mod spread;
mod types;

pub use float::{Float, power_of_two};
pub use input_blocks::{BLOCK_INPUTS, Digests, InputBlocks};
pub use literal::{Digits, Literal, LiteralError, parse, parse_real};
pub use random::{GOLDEN_GAMMA, mix};
pub use shown::{Shown, as_power_of_two, decimal, grouped, serialize_real, significant, ulps_text};
pub use spread::{Bucket, Spread};
pub use types::{Type, Words};
