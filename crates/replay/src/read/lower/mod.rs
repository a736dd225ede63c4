//! From syntax to a program: names are resolved, and each instruction is decoded or refused.

mod body;
mod builder;
mod control;
mod layout;
mod linker;
mod memory;
mod special;
mod threads;
mod transfer;

pub(crate) use layout::Layout;
use linker::Linker;

use super::syntax::{Function, Module};
use crate::error::{Error, Result};
use crate::form::program::{Action, Program};

/// The program whose first routine is `root`, with only what that can reach.
pub(crate) fn lower<'a>(module: &'a Module<'a>, root: &'a Function<'a>) -> Result<Program> {
    // Dynamic shared memory follows the static, whose size is known only once all has been read.
    let (program, dynamic_alignment) = lower_with(module, root, 0)?;
    match dynamic_alignment.map(|alignment| program.shared_bytes.next_multiple_of(alignment)) {
        None | Some(0) => Ok(program),
        Some(start) => Ok(Program { shared_bytes: start, ..lower_with(module, root, start)?.0 }),
    }
}

/// It also gives the alignment of dynamic shared memory, if the program names that.
fn lower_with<'a>(
    module: &'a Module<'a>,
    root: &'a Function<'a>,
    dynamic_start: u64,
) -> Result<(Program, Option<u64>)> {
    let mut linker = Linker::new(module, root, dynamic_start);
    let mut routines = Vec::new();
    while let Some(function) = linker.function(routines.len()) {
        routines.push(body::lower(&mut linker, function).map_err(|error| error.at(function.line))?);
    }
    let instructions =
        routines.iter().flat_map(|routine| &routine.blocks).flat_map(|block| &block.instructions);
    let mut for_kernels = instructions
        .filter(|each| matches!(&each.action, Action::Effect(effect) if effect.needs_a_kernel()));
    if let Some(instruction) = for_kernels.next().filter(|_| !root.is_kernel) {
        let what = "printing, a thread's place or its work with others, in a function of arrays,";
        return Err(Error::not_modelled(what).at(instruction.line));
    }
    let Linker { shared_bytes, blocks_interact, dynamic_alignment, .. } = linker;
    Ok((
        Program { routines, variables: linker.into_variables(), shared_bytes, blocks_interact },
        dynamic_alignment,
    ))
}
