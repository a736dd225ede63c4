//! The layout of a kernel's shared variables, which is that of NVIDIA's assembler.
//!
//! Only those that the kernel names get a place. What other modules can see comes first, and a kernel
//! mostly is such a thing. Within each half, the module's own variables come before those of its
//! functions, in the order of the text. The dynamic arrays follow them all.

use std::collections::{BTreeMap, HashMap};

use super::layout::Layout;
use crate::error::Result;
use crate::form::address::{RESERVED_SHARED, SHARED};
use crate::form::program::{Action, Effect, Operand, Position, Routine, TRUE, Value};
use crate::form::site::{Array, Base};
use crate::form::special::Special;
use crate::read::syntax::{Declaration, Function};

/// The card gives a dynamic array at least the alignment of the widest access.
const DYNAMIC_ALIGNMENT: u64 = 16;

#[derive(Default)]
pub(super) struct SharedVariables<'a> {
    /// By their order in memory.
    named: BTreeMap<([bool; 3], usize), &'a Declaration<'a>>,
    /// The moves of an offset, to which a variable's address is to be added. Each has its routine, and
    /// the variable's order in the text.
    moves: Vec<(usize, Position, usize)>,
}

impl<'a> SharedVariables<'a> {
    pub fn add_move(
        &mut self,
        (declaration, owner): (&'a Declaration<'a>, Option<&Function>),
        routine: usize,
        position: Position,
    ) {
        let is_private = !owner.map_or(declaration.is_linked, |owner| owner.is_linked);
        let (group, order) =
            ([declaration.is_extern, is_private, owner.is_some()], declaration.position_in_text());
        self.named.insert((group, order), declaration);
        self.moves.push((routine, position, order));
    }

    /// Gives the moves their addresses, and tells how many bytes come before the dynamic ones. It adds the
    /// variables to `arrays`, and the moves' results to each routine's `seeds`.
    pub fn lay_out(
        &self,
        routines: &mut [Routine],
        has_clusters: bool,
        arrays: &mut Vec<Array>,
        seeds: &mut [Vec<(Value, Base)>],
    ) -> Result<u64> {
        let (mut indices, mut end) = (HashMap::new(), 0_u64);
        for (&(_, order), declaration) in &self.named {
            let Layout { size, alignment, .. } = Layout::of(declaration)?;
            let (size, alignment) = match declaration.is_extern {
                true => (0, alignment.max(DYNAMIC_ALIGNMENT)),
                false => (size, alignment),
            };
            end = end.next_multiple_of(alignment) + size;
            let offsets = RESERVED_SHARED + end - size..if declaration.is_extern {
                u64::MAX
            } else {
                RESERVED_SHARED + end
            };
            indices.insert(order, arrays.len());
            arrays.push(Array { name: Some(declaration.name.into()), window: SHARED, offsets });
        }
        for &(routine, (bb, index), order) in &self.moves {
            let instruction = &mut routines[routine].basic_blocks[bb].instructions[index];
            let address = arrays[indices[&order]]
                .offsets
                .start
                .wrapping_add(instruction.operands[0].constant().unwrap_or(0));
            instruction.operands[0] = Operand::Constant(address);
            seeds[routine].push((instruction.results[0], Base::Array(indices[&order])));
            if has_clusters {
                instruction.action =
                    Action::Effect(Effect::Special(Special::SharedAddress(address as u32)));
                instruction.operands[0] = TRUE;
            }
        }
        Ok(end)
    }
}
