//! True values. They come from pure Rust, so every platform gives the same bits.
//!
//! A formula is evaluated on *balls*: numbers that carry a bound on their own error. The first try
//! uses [pairs of f64](pair), and if that bound is too wide, [long numbers](long) of more and more
//! bits take over. A sweep needs few such evaluations, since it [fits](runs) neighbouring inputs.
//!
//! A value within 2^-95 of a tie is taken to be the tie. The operations of the catalog have a plain f64
//! reference instead, which is good to 2^-50.

mod ball;
mod escalate;
mod evaluate;
mod long;
mod named;
mod pair;
mod pair_functions;
mod plain;
mod runs;
mod series;
mod truth;
mod turns;
mod value;
mod waves;

pub use escalate::{Reference, Unresolved};
pub use named::{rounded_reciprocal_sqrt, table_point, table_value, true_value};
pub use runs::{Polynomial, RUN_TOLERANCE};
pub use truth::Truth;
pub use turns::INVERSE_TAU;
