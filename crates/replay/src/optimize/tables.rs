//! A load from a table that cannot be written becomes a constant if its address is one. At one of two
//! addresses, it becomes a select between two constants. That is how the library's f64 sine chooses
//! its polynomial.

use std::collections::HashMap;

use super::fold::on_constants;
use crate::form::op::{IntegerOp, Op, Relation};
use crate::form::program::{
    Access, Action, Effect, Instruction, Operand, Routine, TRUE, Value, Variable,
};
use crate::form::types::Type;

/// A value that is one constant where a word is zero, and another where it is not.
#[derive(Clone, Copy)]
struct Either {
    word: Value,
    constants: [u64; 2],
}

/// The variables are in the order of their addresses.
pub(super) fn read_ahead(routine: &mut Routine, variables: &[Variable]) {
    let mut known = vec![None; routine.types.len()];
    for bb in 0..routine.basic_blocks.len() {
        let (mut instructions, mut predicates) = (Vec::new(), HashMap::new());
        for instruction in std::mem::take(&mut routine.basic_blocks[bb].instructions) {
            if let Some(either) = two_valued(&instruction, &known) {
                known[instruction.results[0]] = Some(either);
            }
            let line = instruction.line;
            if let Some((access, Operand::Constant(address))) = unguarded_load(&instruction)
                && let Some(elements) = elements_at(access, address, variables)
            {
                instructions.extend(instruction.results.iter().zip(elements).map(|(&to, bits)| {
                    let op = Op::Move(routine.types[to]);
                    Instruction::compute(op, &[Operand::Constant(bits)], to, line)
                }));
                continue;
            }
            let Some((word, elements)) = loaded(&instruction, &known, variables) else {
                instructions.push(instruction);
                continue;
            };
            let predicate = *predicates.entry(word).or_insert_with(|| {
                let relation = Relation(Relation::LESS | Relation::GREATER);
                let (differs, predicate) = (
                    Op::Compare { relation, ty: Type::U32, ftz: false },
                    routine.new_value(Type::Pred),
                );
                instructions.push(Instruction::compute(
                    differs,
                    &[Operand::Value(word), Operand::Constant(0)],
                    predicate,
                    line,
                ));
                Operand::Value(predicate)
            });
            for (&result, [no, yes]) in instruction.results.iter().zip(elements) {
                let operands = [Operand::Constant(yes), Operand::Constant(no), predicate];
                instructions.push(Instruction::compute(
                    Op::Select(routine.types[result]),
                    &operands,
                    result,
                    line,
                ));
            }
        }
        routine.basic_blocks[bb].instructions = instructions;
    }
}

/// One bit of a word has two values, and so has anything that comes from that and constants.
fn two_valued(instruction: &Instruction, known: &[Option<Either>]) -> Option<Either> {
    let op = instruction.op()?;
    if let (Op::Integer(IntegerOp::And, Type::U32), &[_, Operand::Constant(bit)]) =
        (op, &instruction.operands[..])
        && bit.is_power_of_two()
    {
        return Some(Either { word: instruction.results[0], constants: [0, bit] });
    }
    let mut values = instruction.operands.iter().filter_map(|operand| operand.value());
    let (Some(value), None) = (values.next(), values.next()) else { return None };
    let Either { word, constants } = known[value]?;
    let [no, yes] = constants.map(|bits| {
        on_constants(op, instruction.operands.iter().map(|x| x.constant().unwrap_or(bits)))
    });
    Some(Either { word, constants: [no?, yes?] })
}

fn unguarded_load(instruction: &Instruction) -> Option<(&Access, Operand)> {
    match (&instruction.action, &instruction.operands[..]) {
        (Action::Effect(Effect::Load(access)), &[TRUE, address]) => Some((access, address)),
        _ => None,
    }
}

/// For a load at one of two addresses, the word that chooses, and each element's two values.
fn loaded(
    instruction: &Instruction,
    known: &[Option<Either>],
    variables: &[Variable],
) -> Option<(Value, Vec<[u64; 2]>)> {
    let (access, address) = unguarded_load(instruction)?;
    let Either { word, constants } = known[address.value()?]?;
    let [no, yes] = constants.map(|address| elements_at(access, address, variables));
    Some((word, no?.zip(yes?).map(Into::into).collect()))
}

/// `None` if the access would fault.
fn elements_at<'v>(
    access: &Access,
    address: u64,
    variables: &'v [Variable],
) -> Option<impl Iterator<Item = u64> + use<'v>> {
    let address =
        Some(access.generic(address)).filter(|at| at.is_multiple_of(access.size() as u64))?;
    let variable =
        &variables[variables.partition_point(|each| each.address <= address).checked_sub(1)?];
    let bytes = variable
        .bytes
        .get(usize::try_from(address - variable.address).ok()?..)?
        .get(..access.size())?;
    let element = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Some(bytes.chunks(access.ty.size()).map(element))
}
