//! From a function on one segment to a row of integer coefficients.

mod nearby;
mod remez;
mod segment;
mod three_passes;

use mufu::interpolator::Interpolator;
pub use nearby::{best_pair, best_triple};
pub use remez::{Minimax, minimax};
pub use segment::{Segment, Span, segments};
pub use three_passes::three_passes;

/// What one step of c0, c1 and c2 adds to the function's value at the end of a segment. Each is a
/// power of two.
pub type Steps = [f64; 3];

/// The steps of coefficients with these `shifts`, in a sum with `scale` fraction bits.
pub fn steps(interpolator: Interpolator, scale: i32, shifts: [u32; 3]) -> Steps {
    let factors = [0, interpolator.offset_bits(), interpolator.square_bits()];
    std::array::from_fn(|i| libm::ldexp(1.0, (shifts[i] + factors[i]) as i32 - scale))
}
