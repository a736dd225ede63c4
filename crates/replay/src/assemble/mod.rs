//! What NVIDIA's assembler does to PTX, as far as it changes a result. Each pass is one rule, and
//! notes every [`Place`] at which it decided the bits.

mod constants;
mod divide;
mod fuse;
mod merge;
mod peepholes;
mod places;
mod uses;

use places::Judge;
pub use places::{Place, PlaceName, Reading, Rule};

use crate::error::Result;
use crate::form::program::Program;

/// Rewrites a program as the assembler would, but for the places that `reading` reverses.
pub(crate) fn assemble(program: &mut Program, reading: &Reading) -> Result<Vec<Place>> {
    let mut judge = Judge::new(reading);
    for routine in &mut program.routines {
        constants::forward(routine, &mut judge);
        merge::equal_instructions(routine);
        merge::drop_dead(routine);
        peepholes::apply(routine, &mut judge);
        merge::drop_dead(routine);
        divide::expand(routine, &mut judge);
        merge::equal_instructions(routine);
        fuse::products_into_sums(routine, &mut judge);
        merge::drop_dead(routine);
    }
    judge.into_places()
}
