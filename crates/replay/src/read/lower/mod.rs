//! From syntax to a program: names are resolved, and each instruction is decoded or refused.

mod body;
mod builder;
mod control;
mod layout;
mod linker;
mod memory;

pub(crate) use layout::Layout;
use linker::Linker;

use super::syntax::{Function, Module};
use crate::error::Result;
use crate::form::program::Program;

/// The program whose first routine is `root`, with only what that can reach.
pub(crate) fn lower<'a>(module: &'a Module<'a>, root: &'a Function<'a>) -> Result<Program> {
    let mut linker = Linker::new(module, root);
    let mut routines = Vec::new();
    while let Some(function) = linker.function(routines.len()) {
        routines.push(body::lower(&mut linker, function).map_err(|error| error.at(function.line))?);
    }
    Ok(Program { routines, variables: linker.into_variables() })
}
