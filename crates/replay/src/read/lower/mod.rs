//! From syntax to a program: names are resolved, and each instruction is decoded or refused.

mod addresses;
mod arrays;
mod atomic;
mod barriers;
mod body;
mod builder;
mod control;
mod copies;
mod layout;
mod linker;
mod memory;
mod moves;
mod provenance;
mod shared;
mod special;
mod tensor;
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
    let (mut linker, mut routines, mut seeds) =
        (Linker::new(module, root, placement), Vec::new(), Vec::new());
    while let Some((function, address)) = linker.routine(routines.len()) {
        let (routine, own) = body::lower(&mut linker, function, routines.len())
            .map_err(|error| error.at(function.line))?;
        routines.push(Routine { address, ..routine });
        seeds.push(own);
    }
    let Linker {
        named_variables,
        shared,
        mut arrays,
        map_arguments,
        blocks_interact,
        has_clusters,
        uses_reserved_shared,
        tensor_cores,
        ..
    } = linker;
    let (shared_bytes, mut sites) =
        (shared.lay_out(&mut routines, has_clusters, &mut arrays, &mut seeds)?, Vec::new());
    for (routine, seeds) in routines.iter_mut().zip(&seeds) {
        if root.is_kernel {
            provenance::add_sites(routine, seeds, &mut sites);
            provenance::follow_maps(routine, &map_arguments, &mut sites);
        }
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
        tensor_cores,
        sites,
        arrays,
    };
    if let Some((_, line)) =
        program.effects().find(|(effect, _)| effect.needs_a_kernel() && !root.is_kernel)
    {
        let what = "printing, allocating, a thread's place or its work with others, in a function of arrays,";
        return Err(Error::not_modelled(what).at(line));
    }
    Ok(program)
}
