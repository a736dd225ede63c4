//! What NVIDIA's assembler does to PTX, as far as it changes a result. Each pass is one rule, and
//! notes every [`Place`] at which it decided the bits.

mod constants;
mod divide;
mod fuse;
mod merge;
mod peepholes;
mod places;
mod ranges;
mod scale;

pub(crate) use merge::drop_dead;
use places::Judge;
pub use places::{Place, PlaceName, Reading, Rule};

use crate::error::Result;
use crate::form::program::Program;

/// A quotient of constants can make the divisor of the next a constant, this many times over.
const DIVISION_ROUNDS: usize = 8;

/// Rewrites a program as the assembler would, but for the places that `reading` reverses.
pub(crate) fn assemble(program: &mut Program, reading: &Reading) -> Result<Vec<Place>> {
    let mut judge = Judge::new(reading);
    for routine in &mut program.routines {
        constants::forward(routine, &mut judge);
        if ranges::settle_comparisons(routine, &mut judge) {
            constants::forward(routine, &mut judge);
        }
        for _ in 0..DIVISION_ROUNDS {
            merge::equal_instructions(routine);
            if !divide::expand(routine, &mut judge) {
                break;
            }
            constants::forward(routine, &mut judge);
        }
        merge::drop_dead(routine);
        peepholes::apply(routine, &mut judge);
        merge::equal_instructions(routine);
        merge::drop_dead(routine);
        fuse::products_into_sums(routine, &mut judge);
        merge::drop_dead(routine);
        scale::products_by_powers_of_two(routine, &mut judge);
        merge::drop_dead(routine);
    }
    judge.into_places()
}
