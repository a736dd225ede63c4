//! From registers, which are written many times, to values, which are written once.

use crate::error::Result;
use crate::form::op::Op;
use crate::form::program::{Operand, Routine};

/// Gives each write a value of its own, and forwards the moves. A register that is read before it
/// is written holds zero.
///
/// A basic block gets a parameter for each live register that has several writes. The assembler's first
/// pass drops those that turn out to have one argument.
pub(super) fn rename(routine: &mut Routine) -> Result<()> {
    routine.sort_basic_blocks();
    let mut live_in = routine.live_in()?;
    let mut writes = vec![0_usize; routine.types.len()];
    let instructions = routine.basic_blocks.iter().flat_map(|bb| &bb.instructions);
    let results = instructions.flat_map(|instruction| &instruction.results);
    for &register in results.chain(&routine.basic_blocks[0].parameters).chain(&live_in[0]) {
        writes[register] += 1;
    }
    live_in[0].clear();
    live_in.iter_mut().for_each(|registers| registers.retain(|&register| writes[register] > 1));

    // A register with one write keeps it: that write comes before all of its reads.
    let register_types = std::mem::take(&mut routine.types);
    let mut current = vec![Operand::Constant(0); register_types.len()];
    let mut basic_blocks = std::mem::take(&mut routine.basic_blocks);
    for (bb, live) in basic_blocks.iter_mut().zip(&live_in) {
        bb.parameters.extend(live);
        for parameter in &mut bb.parameters {
            let register =
                std::mem::replace(parameter, routine.new_value(register_types[*parameter]));
            current[register] = Operand::Value(*parameter);
        }
        bb.instructions.retain_mut(|instruction| {
            instruction.operands.iter_mut().for_each(|operand| forward(operand, &current));
            if let Some(Op::Move(_)) = instruction.op() {
                current[instruction.results[0]] = instruction.operands[0];
                return false;
            }
            for result in &mut instruction.results {
                let register =
                    std::mem::replace(result, routine.new_value(register_types[*result]));
                current[register] = Operand::Value(*result);
            }
            true
        });
        for edge in bb.exit.edges_mut() {
            edge.arguments = live_in[edge.to].iter().copied().map(Operand::Value).collect();
        }
        bb.exit.operands_mut().for_each(|operand| forward(operand, &current));
    }
    routine.basic_blocks = basic_blocks;
    Ok(())
}

fn forward(operand: &mut Operand, current: &[Operand]) {
    if let Operand::Value(register) = *operand {
        *operand = current[register];
    }
}
