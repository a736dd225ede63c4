//! What the passes need to know of a routine's values, and the replacing of one by another.

use super::lists::Lists;
use super::op::Op;
use super::program::{Instruction, Operand, Position, Routine, Value};

pub(crate) struct Uses {
    /// The instruction that computes each value.
    pub writer: Vec<Option<Position>>,
    /// The instructions that read each value, once for each operand. `None` is a basic block's exit.
    pub readers: Lists<Option<Position>>,
}

impl Uses {
    pub fn of(routine: &Routine) -> Self {
        let count = routine.types.len();
        let (mut writer, mut reads) = (vec![None; count], Vec::new());
        for (b, bb) in routine.basic_blocks.iter().enumerate() {
            for (i, instruction) in bb.instructions.iter().enumerate() {
                instruction.results.iter().for_each(|&result| writer[result] = Some((b, i)));
                let values = instruction.operands.iter().filter_map(|x| x.value());
                reads.extend(values.map(|x| (x, Some((b, i)))));
            }
            reads.extend(bb.exit.operands().filter_map(|x| x.value()).map(|x| (x, None)));
        }
        Self { writer, readers: Lists::of(count, &reads) }
    }

    pub fn is_read_once(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|value| self.readers[value].len() == 1)
    }

    /// The operation that gives an operand, and its own operands.
    pub fn source<'r>(
        &self,
        routine: &'r Routine,
        operand: Operand,
    ) -> Option<(Op, &'r [Operand])> {
        let instruction = routine.at(self.writer[operand.value()?]?);
        Some((instruction.op()?, &instruction.operands))
    }
}

/// A product's other factor and its constant one, if it has one.
pub(crate) fn constant_factor(factors: &[Operand]) -> Option<(Operand, u64)> {
    match *factors {
        [x, Operand::Constant(bits)] | [Operand::Constant(bits), x] => Some((x, bits)),
        _ => None,
    }
}

/// The operands that are to stand in for some values.
pub(crate) struct Replacements(Vec<Option<Operand>>);

impl Replacements {
    pub fn none(routine: &Routine) -> Self {
        Self(vec![None; routine.types.len()])
    }

    pub fn set(&mut self, value: Value, operand: Operand) {
        self.0[value] = Some(operand);
    }

    pub fn resolve(&self, mut operand: Operand) -> Operand {
        while let Some(next) = operand.value().and_then(|value| self.0[value]) {
            operand = next;
        }
        operand
    }

    pub fn apply<'o>(&self, operands: impl IntoIterator<Item = &'o mut Operand>) {
        operands.into_iter().for_each(|operand| *operand = self.resolve(*operand));
    }

    pub fn apply_everywhere(&self, routine: &mut Routine) {
        self.apply(routine.basic_blocks.iter_mut().flat_map(|bb| bb.operands_mut()));
    }
}

/// Takes out each instruction for whose result `known` gives an operand, which is read in its place.
pub(crate) fn forward_results(
    routine: &mut Routine,
    mut known: impl FnMut(&Instruction) -> Option<Operand>,
) {
    let mut replacements = Replacements::none(routine);
    for bb in &mut routine.basic_blocks {
        bb.instructions.retain_mut(|instruction| {
            replacements.apply(&mut instruction.operands);
            let result = known(instruction);
            result.inspect(|&operand| replacements.set(instruction.results[0], operand)).is_none()
        });
    }
    replacements.apply_everywhere(routine);
}

/// Keeps only the parameters that `is_kept`, and their arguments. A routine's own all stay.
pub(crate) fn retain_parameters(routine: &mut Routine, is_kept: impl Fn(Value) -> bool) {
    let kept: Vec<Vec<_>> = routine
        .basic_blocks
        .iter()
        .map(|bb| bb.parameters.iter().map(|&p| is_kept(p)).collect())
        .collect();
    for (index, bb) in routine.basic_blocks.iter_mut().enumerate() {
        bb.parameters.retain(|&parameter| index == 0 || is_kept(parameter));
        for edge in bb.exit.edges_mut() {
            let mut kept = kept[edge.to].iter();
            edge.arguments.retain(|_| kept.next() == Some(&true));
        }
    }
}
