//! From syntax to a program: names are resolved, and each instruction is decoded or refused.

mod addresses;
mod atomic;
mod barriers;
mod body;
mod builder;
mod control;
mod copies;
mod layout;
mod linker;
mod matrices;
mod memory;
mod moves;
mod shared;
mod special;
mod variables;
mod video;
mod warp;

pub(crate) use layout::Layout;
use linker::Linker;
pub(crate) use variables::{Placement, declarations, initialize};

use super::single_assignment::rename;
use super::syntax::{Function, Module};
use crate::error::{Error, Result};
use crate::form::program::{Program, Routine};

/// The program whose first routine is `root`, with only what that can reach.
pub(crate) fn lower<'a>(
    module: &'a Module<'a>,
    root: &'a Function<'a>,
    placement: &'a Placement,
) -> Result<Program> {
    let (mut linker, mut routines) = (Linker::new(module, root, placement), Vec::new());
    while let Some((function, address)) = linker.routine(routines.len()) {
        let routine = body::lower(&mut linker, function, routines.len());
        routines.push(Routine { address, ..routine.map_err(|error| error.at(function.line))? });
    }
    let Linker {
        named_variables, shared, blocks_interact, has_clusters, uses_reserved_shared, ..
    } = linker;
    let shared_bytes = shared.lay_out(&mut routines, has_clusters)?;
    for routine in &mut routines {
        rename(routine).map_err(|error| error.at(routine.line))?;
    }
    let variables = named_variables.into_iter().collect();
    let program = Program {
        routines,
        variables,
        shared_bytes,
        blocks_interact,
        has_clusters,
        uses_reserved_shared,
    };
    if let Some((_, line)) =
        program.effects().find(|(effect, _)| effect.needs_a_kernel() && !root.is_kernel)
    {
        let what = "printing, allocating, a thread's place or its work with others, in a function of arrays,";
        return Err(Error::not_modelled(what).at(line));
    }
    Ok(program)
}
