//! Copies and constants are forwarded, instructions on constants are evaluated, and the branches
//! that this settles are taken out.

use mufu::{Backend, Meaning, Rom, Simulator};

use super::judge::Judge;
use super::listing::moved_operand;
use super::places::Rule;
use crate::form::op::FloatOp::{Add, Copysign, Div, Fma, Mul, Rcp, Sqrt, Sub};
use crate::form::op::{Mode, Op, UnitOp};
use crate::form::program::{Exit, Instruction, Operand, Routine};
use crate::form::types::Type;
use crate::form::uses::{Replacements, retain_parameters};
use crate::meaning::{convert, evaluate};

/// Each round reaches one loop deeper. What is left after this many is merely not simplified.
const MAX_ROUNDS: usize = 32;

pub(super) fn forward(routine: &mut Routine, judge: &mut Judge) {
    for _ in 0..MAX_ROUNDS {
        let changed = forward_once(routine, judge);
        routine.sort_basic_blocks();
        if !join_straight_runs(routine) && !changed {
            break;
        }
    }
}

fn forward_once(routine: &mut Routine, judge: &mut Judge) -> bool {
    let (predecessors, mut changed) = (routine.predecessors(), false);
    let mut replacements = Replacements::none(routine);
    for (index, predecessors) in predecessors.iter().enumerate() {
        for (place, &parameter) in routine.basic_blocks[index].parameters.iter().enumerate() {
            let edges =
                predecessors.iter().flat_map(|&from| routine.basic_blocks[from].exit.edges());
            let arguments = edges
                .filter(|edge| edge.to == index)
                .map(|edge| replacements.resolve(edge.arguments[place]));
            let mut others = arguments.filter(|&argument| argument != Operand::Value(parameter));
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
                replacements.set(parameter, only);
                changed = true;
            }
        }
        let bb = &mut routine.basic_blocks[index];
        bb.instructions.retain_mut(|instruction| {
            replacements.apply(&mut instruction.operands);
            let known = known_result(instruction, judge);
            known.inspect(|&result| replacements.set(instruction.results[0], result));
            changed |= known.is_some();
            known.is_none()
        });
        replacements.apply(bb.exit.operands_mut());
        if let Exit::Branch { condition: Operand::Constant(holds), edges, .. } = &bb.exit {
            bb.exit = Exit::Jump(edges[usize::from(*holds == 0)].clone());
            changed = true;
        }
    }
    replacements.apply_everywhere(routine);
    retain_parameters(routine, |parameter| {
        replacements.resolve(Operand::Value(parameter)) == Operand::Value(parameter)
    });
    changed
}

fn known_result(instruction: &Instruction, judge: &mut Judge) -> Option<Operand> {
    let op = instruction.op()?;
    match (op, &instruction.operands[..]) {
        (Op::Select(_), &[yes, no, Operand::Constant(holds)]) => {
            return Some(if holds != 0 { yes } else { no });
        }
        (Op::Select(_), &[yes, no, _]) if yes == no => return Some(yes),
        // The assembler leaves these to the card, so what reads them is no constant either.
        (Op::Float(Fma | Div | Rcp | Sqrt | Copysign, ..), _) => return None,
        (Op::Float(Add | Sub | Mul, ty, _), _)
            if ty.lane().bits() == 16 && moved_operand(instruction).is_none() =>
        {
            return None;
        }
        _ => (),
    }
    let mut bits = [0; 4];
    for (bits, operand) in bits.iter_mut().zip(&instruction.operands) {
        *bits = operand.constant()?;
    }
    let on_silicon =
        evaluate(Simulator { rom: Rom::silicon(), backend: Backend::SCALAR }, op, bits);
    let Op::Unit(unit) = op else { return Some(Operand::Constant(on_silicon)) };
    let rounded = correctly_rounded(unit, bits[0])?;
    let decisions = [
        "an approximate instruction on a constant gives the correctly rounded value",
        "an approximate instruction on a constant gives the unit's value",
    ];
    let folds =
        rounded == on_silicon || judge.rewrites(Rule::Constant, instruction, true, decisions);
    folds.then_some(Operand::Constant(rounded))
}

/// `None` for what the assembler leaves to the card, as it does tanh, or to the rule for divisions.
fn correctly_rounded(unit: UnitOp, operand: u64) -> Option<u64> {
    let mode = Mode { ftz: unit.has_ftz(), ..Mode::NEAREST };
    let x = f64::from_bits(convert(Type::F64, Type::F32, mode, [operand, 0]));
    let truth = match unit.0.meanings[0] {
        _ if unit.ty() != Type::F32 => return None,
        Meaning::Sin => libm::sin(x),
        Meaning::Cos => libm::cos(x),
        Meaning::Exp2 => libm::exp2(x),
        Meaning::Log2 => libm::log2(x),
        Meaning::Reciprocal => 1.0 / x,
        Meaning::ReciprocalSqrt => 1.0 / x.sqrt(),
        Meaning::Sqrt => x.sqrt(),
        _ => return None,
    };
    Some(if truth.is_nan() {
        mufu::format::NAN.into()
    } else {
        convert(Type::F32, Type::F64, mode, [truth.to_bits(), 0])
    })
}

/// Makes one basic block of each run that nothing enters or leaves in the middle.
fn join_straight_runs(routine: &mut Routine) -> bool {
    let (predecessors, mut joined) = (routine.predecessors(), false);
    for index in 0..routine.basic_blocks.len() {
        while let Exit::Jump(edge) = &routine.basic_blocks[index].exit
            && let next = edge.to
            && next != index
            && predecessors[next].len() == 1
            && routine.basic_blocks[next].parameters.is_empty()
        {
            let next = std::mem::take(&mut routine.basic_blocks[next]);
            routine.basic_blocks[index].instructions.extend(next.instructions);
            routine.basic_blocks[index].exit = next.exit;
            joined = true;
        }
    }
    routine.sort_basic_blocks();
    joined
}
