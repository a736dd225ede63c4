//! Rewrites that change no bit, and leave the executor fewer and longer steps.
//!
//! They follow the assembler's rules, and a trace runs the program without them.

mod branches;
mod chains;
mod comparisons;
mod fold;
mod frame;
mod loads;
mod prologue;
mod subnormals;
mod tables;

use crate::assemble::drop_dead;
use crate::form::program::{Program, Routine};

/// The routines of a function of arrays.
pub(crate) fn function(program: &Program) -> Vec<Routine> {
    let mut routines = program.routines.clone();
    routines.iter_mut().for_each(|routine| tables::into_selects(routine, &program.variables));
    common(&mut routines);
    routines
}

pub(crate) fn kernel(program: &Program) -> Vec<Routine> {
    let mut routines = program.routines.clone();
    common(&mut routines);
    prologue::split_off(&mut routines[0]);
    routines
}

fn common(routines: &mut [Routine]) {
    frame::fix_addresses(&mut routines[0]);
    for routine in routines {
        branches::into_selects(routine);
        loads::take_in_defaults(routine);
        subnormals::flush_squares(routine);
        chains::join_fmas(routine);
        drop_dead(routine);
        comparisons::into_selects(routine);
        drop_dead(routine);
    }
}
