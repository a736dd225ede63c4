//! Rewrites that change no bit, and leave the executor fewer and longer steps.
//!
//! They follow the assembler's rules, and a trace runs the program without them.

mod addresses;
mod branches;
mod chains;
mod comparisons;
mod fold;
mod frame;
mod identities;
mod loads;
mod loops;
mod merges;
mod products;
mod prologue;
mod subnormals;
mod tables;
#[cfg(test)]
mod tests;
mod trees;
mod words;

use crate::assemble::drop_dead;
use crate::form::program::{Effect, Program, Routine, Variable};
use crate::form::special::Special;

/// The depth of the branches by which CUDA's C++ library backs off.
const SLEEP_BRANCHES: usize = 4;

/// The routines of a function of arrays.
pub(crate) fn function(program: &Program, variables: &[Variable]) -> Vec<Routine> {
    // A function cannot write a variable.
    common(program, variables)
}

pub(crate) fn kernel(program: &Program) -> Vec<Routine> {
    let mut routines = common(program, &[]);
    let reads_the_clock =
        program.effects().any(|(effect, _)| matches!(effect, Effect::Special(Special::Clock)));
    for (index, routine) in routines.iter_mut().enumerate() {
        // A wait often reads the clock only to choose how long to sleep. Once those nested branches are
        // gone, nothing reads it, and it needs no note.
        for _ in 0..if reads_the_clock { SLEEP_BRANCHES } else { 0 } {
            branches::into_selects(routine);
            drop_dead(routine);
        }
        trees::join_stages(routine);
        addresses::into_indices(routine, index == 0);
        drop_dead(routine);
        if program.tensor_cores.is_some() {
            products::pass_sums_on(routine);
        }
    }
    prologue::split_off(&mut routines[0]);
    routines
}

fn common(program: &Program, read_only: &[Variable]) -> Vec<Routine> {
    let mut routines = program.routines.clone();
    frame::fix_address(&mut routines[0]);
    for routine in &mut routines {
        routine.is_optimized = true;
        loops::unroll(routine);
        tables::read_ahead(routine, read_only);
        fold::constants(routine);
        if routine.local_bytes > 0 {
            words::split(routine);
            drop_dead(routine);
        }
        identities::drop(routine);
        branches::into_selects(routine);
        loads::take_in_defaults(routine);
        subnormals::flush_squares(routine);
        merges::join_pairs(routine);
        chains::join_fmas(routine);
        drop_dead(routine);
        comparisons::into_selects(routine);
        drop_dead(routine);
    }
    routines
}
