//! The PTX of a routine, as the forms that each of its instructions may take in machine code.

use std::collections::{HashMap, HashSet};

use super::flow::{Flow, Node, Shape, Signs, Source, Sources, power_of_two, times};
use crate::assemble::known::{foldable, twins};
use crate::assemble::products::{factors, is_free_sum, scaled_products};
use crate::form::op::{FloatOp, IntegerOp, Mode, Op, Relation};
use crate::form::program::{Instruction, Operand, Position, Routine, Value};
use crate::form::types::Type;
use crate::form::uses::Uses;

/// One way for the machine code to compute a value.
pub(super) struct Form {
    pub value: Value,
    pub line: u32,
    pub shape: Shape,
    pub lane: Type,
    pub operands: Vec<Sources>,
    pub variant: Variant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variant {
    AsWritten,
    /// A sum that has taken in the product on one of its sides. Its addend is the other side.
    Fused {
        side: usize,
        product: Value,
    },
    /// A product that has taken in another, since one of their three factors is a small power of two.
    Scaled {
        product: Value,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A sum, a product or an FMA.
    Arithmetic,
    /// An approximate instruction.
    Unit,
    /// Anything else, such as a load. The assembler may have found another way to its value.
    Opaque,
}

pub(super) struct Written {
    pub forms: Vec<Form>,
    pub kinds: Vec<Kind>,
    pub is_foldable: Vec<bool>,
    /// The values that are computed at each line.
    pub at_line: HashMap<u32, Vec<Value>>,
    /// The lines of instructions for which the assembler writes arithmetic of its own, as for a division.
    pub long_sequences: HashSet<u32>,
    /// For each value, the first that is computed in the same way; and for each such first, all of them.
    first_twins: Vec<Value>,
    all_twins: HashMap<Value, Vec<Value>>,
    positions: Vec<Option<Position>>,
    dominators: Vec<usize>,
}

impl Written {
    /// `addresses` are those of its parameters, where they are known, with one for each word in which they are passed.
    pub fn of(routine: &Routine, addresses: &[u32]) -> Self {
        let mut builder = Builder {
            routine,
            uses: Uses::of(routine),
            flow: flow(routine, addresses),
            forms: Vec::new(),
        };
        let mut kinds = vec![Kind::Opaque; routine.types.len()];
        let (first_twins, mut all_twins) = (twins(routine), HashMap::<_, Vec<_>>::new());
        let mut at_line = HashMap::<_, Vec<_>>::new();
        for (_, instruction) in routine.instructions() {
            builder.add_forms(instruction);
            for &value in &instruction.results {
                at_line.entry(instruction.line).or_default().push(value);
                all_twins.entry(first_twins[value]).or_default().push(value);
                kinds[value] = match instruction.op() {
                    Some(Op::Float(
                        FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Fma,
                        ..,
                    )) => Kind::Arithmetic,
                    Some(Op::Unit(_)) => Kind::Unit,
                    _ => Kind::Opaque,
                };
            }
        }
        let is_long = |op| {
            matches!(op, Op::Unit(_) | Op::Float(FloatOp::Div | FloatOp::Rcp | FloatOp::Sqrt, ..))
        };
        let long = routine.instructions().filter(|(_, each)| each.op().is_some_and(is_long));
        let long_sequences = long.map(|(_, instruction)| instruction.line).collect();
        let (is_foldable, dominators) = (foldable(routine), routine.immediate_dominators());
        let Builder { forms, uses: Uses { writer: positions, .. }, .. } = builder;
        Self {
            forms,
            kinds,
            is_foldable,
            at_line,
            long_sequences,
            first_twins,
            all_twins,
            positions,
            dominators,
        }
    }

    /// Whether one value has been computed on every path to another.
    pub fn comes_before(&self, earlier: Value, later: Value) -> bool {
        let Some((earlier, later)) = self.positions[earlier].zip(self.positions[later]) else {
            return false;
        };
        let mut bb = later.0;
        while bb > earlier.0 {
            bb = self.dominators[bb];
        }
        bb == earlier.0 && earlier < later
    }

    /// The values that are computed as this one is, with itself among them.
    pub fn twins(&self, value: Value) -> &[Value] {
        let first = self.first_twins.get(value);
        first.and_then(|first| self.all_twins.get(first)).map_or(&[], Vec::as_slice)
    }
}

fn high_word(bits: u64, ty: Type) -> u32 {
    match ty.bits() {
        64 => (bits >> 32) as u32,
        16 => (bits << 16 | bits) as u32,
        _ => bits as u32,
    }
}

fn node(flow: &mut Flow, operand: Operand, ty: Type) -> Node {
    match operand {
        Operand::Value(value) => value,
        Operand::Constant(bits) => flow.add(Some(Source::Constant(high_word(bits, ty)))),
    }
}

/// The sign of a constant whose lanes are all ±2^`exponent`.
fn sign_of_power(operand: Operand, ty: Type, exponent: i8) -> Option<Signs> {
    let bits = operand.constant().filter(|&bits| ty.bits() < 64 || bits as u32 == 0)?;
    let power = power_of_two(ty.lane(), exponent);
    let in_lanes = |word: u32| if ty.lane().bits() == 16 { word | word >> 16 } else { word };
    let is_negated =
        [power, power | 1 << 31].iter().position(|&word| in_lanes(word) == high_word(bits, ty))?;
    Some(Signs::of(is_negated == 1))
}

fn is_minus_zero(operand: Operand, ty: Type) -> bool {
    let sign = 1 << (ty.lane().bits() - 1);
    operand
        == Operand::Constant(if ty.lanes() == 2 { sign << ty.lane().bits() | sign } else { sign })
}

/// The operands that the machine code may read in place of an instruction's result, and whether that
/// result is always one of them.
fn passed_on(op: Op, operands: &[Operand]) -> (Vec<(usize, Signs)>, bool) {
    use {
        FloatOp::*,
        IntegerOp::{And, Or, Prmt, Shl, Shr, Xor},
    };
    let (plus, either) = (Signs::PLUS, Signs::EITHER);
    let other_than = |is_neutral: &dyn Fn(Operand) -> Option<Signs>| {
        let found = (0..2).find_map(|index| Some((1 - index, is_neutral(operands[index])?)));
        (Vec::from_iter(found), found.is_some())
    };
    match op {
        Op::Select(_) | Op::Pack(_) => (vec![(0, plus), (1, plus)], true),
        Op::Extract { .. } => (vec![(0, plus)], true),
        Op::Float(Neg, ..) => (vec![(0, Signs::MINUS)], true),
        Op::Float(Abs, ..) => (vec![(0, either)], true),
        Op::Float(Mul, ty, _) => other_than(&|factor| sign_of_power(factor, ty, 0)),
        Op::Float(Add, ty, _) => other_than(&|term| is_minus_zero(term, ty).then_some(plus)),
        Op::Float(Sub, ..) if operands[1] == Operand::Constant(0) => (vec![(0, plus)], true),
        Op::Float(Sub, ty, _) if is_minus_zero(operands[0], ty) => (vec![(1, Signs::MINUS)], true),
        Op::Float(Fma, ty, _) if is_minus_zero(operands[2], ty) => {
            other_than(&|factor| sign_of_power(factor, ty, 0))
        }
        Op::Float(Copysign, ..) => (vec![(1, either)], false),
        // A maximum with zero can become a modifier, as `.sat` can.
        Op::Float(Min | Max, ..) => (vec![(0, plus), (1, plus)], false),
        Op::Convert { to, from, .. }
            if to == from || from == Type::Bf16 || to.is_integer() && from.is_integer() =>
        {
            (vec![(0, plus)], false)
        }
        Op::Integer(And | Or | Xor | Prmt | Shl | Shr, ty) if ty != Type::Pred => {
            let values = (0..2).filter(|&index| operands[index].value().is_some());
            (values.map(|index| (index, either)).collect(), false)
        }
        _ => (Vec::new(), false),
    }
}

/// Whether an instruction needs no arithmetic in the machine code.
pub(in crate::assemble) fn is_move(instruction: &Instruction) -> bool {
    instruction.op().is_some_and(|op| passed_on(op, &instruction.operands).1)
}

/// The one float that an instruction passes on, and the negation or the absolute value that it takes.
pub(in crate::assemble) fn moved_operand(
    instruction: &Instruction,
) -> Option<(Operand, Option<FloatOp>)> {
    let op = instruction.op()?;
    let (index, signs) = match (op, passed_on(op, &instruction.operands)) {
        (Op::Float(_, _, mode), (inputs, true)) if !mode.sat && !mode.relu => *inputs.first()?,
        (Op::Convert { to, from, mode }, _) if to == from && mode.is_plain_but_for_ftz() => {
            (0, Signs::PLUS)
        }
        _ => return None,
    };
    let changes = [(Signs::MINUS, FloatOp::Neg), (Signs::EITHER, FloatOp::Abs)];
    Some((
        instruction.operands[index],
        changes.into_iter().find(|change| change.0 == signs).map(|change| change.1),
    ))
}

/// Each value has the node of its own number.
fn flow(routine: &Routine, addresses: &[u32]) -> Flow {
    let mut sources = vec![None; routine.types.len()];

    for (_, instruction) in routine.instructions().filter(|(_, instruction)| !is_move(instruction))
    {
        instruction.results.iter().for_each(|&value| sources[value] = Some(Source::Result(value)));
    }
    let mut flow = Flow::default();
    for source in sources {
        flow.add(source);
    }
    for (index, &parameter) in routine.basic_blocks[0].parameters.iter().enumerate() {
        for offset in (0..routine.types[parameter].size() as u32).step_by(4) {
            let word = flow.add(Some(
                addresses
                    .get(index)
                    .map_or(Source::Unknown, |address| Source::Parameter(address + offset)),
            ));
            flow.join(parameter, word, Signs::PLUS);
        }
    }
    for (_, instruction) in routine.instructions() {
        let Some(op) = instruction.op() else { continue };
        for (index, signs) in passed_on(op, &instruction.operands).0 {
            let input = node(&mut flow, instruction.operands[index], op.operands()[index]);
            flow.join(instruction.results[0], input, signs);
        }
    }
    for edge in routine.edges() {
        for (parameter, argument) in routine.passed(edge) {
            let input = node(&mut flow, argument, routine.types[parameter]);
            flow.join(parameter, input, Signs::PLUS);
        }
    }
    flow
}

struct Builder<'a> {
    routine: &'a Routine,
    uses: Uses,
    flow: Flow,
    forms: Vec<Form>,
}

impl Builder<'_> {
    fn sources(&mut self, operands: &[Operand], ty: Type) -> Vec<Sources> {
        let nodes: Vec<_> =
            operands.iter().map(|&operand| node(&mut self.flow, operand, ty)).collect();
        nodes.into_iter().map(|node| self.flow.sources(node, ty)).collect()
    }

    fn add_forms(&mut self, instruction: &Instruction) {
        let as_written = |shape| move |operands| (shape, operands, Variant::AsWritten);
        let (ty, forms) = match instruction.op() {
            _ if is_move(instruction) => return,
            Some(Op::Compare { ty, .. } | Op::Float(FloatOp::Min | FloatOp::Max, ty, _))
                if ty.is_float() =>
            {
                let pairs = [self.sources(&instruction.operands, ty)]
                    .into_iter()
                    .chain(self.terms_compared(instruction));
                (ty, pairs.map(as_written(Shape::Comparison)).collect())
            }
            Some(Op::Convert { to, from: Type::F32, .. })
                if matches!(to.lane(), Type::F16 | Type::Bf16) =>
            {
                let lanes = self.sources(&instruction.operands, Type::F32).into_iter();
                (
                    Type::F32,
                    lanes.map(|lane| vec![lane]).map(as_written(Shape::Narrowing)).collect(),
                )
            }
            Some(Op::Float(op, ty, _)) => (ty, self.arithmetic(instruction, op, ty)),
            _ => return,
        };
        let (value, line, lane) = (instruction.results[0], instruction.line, ty.lane());
        let form =
            |(shape, operands, variant)| Form { value, line, shape, lane, operands, variant };
        self.forms.extend(forms.into_iter().map(form));
    }

    /// The terms of a sum that is compared with zero, where comparing those gives the same answer.
    fn terms_compared(&mut self, comparison: &Instruction) -> Option<Vec<Sources>> {
        let Op::Compare { relation: Relation(relation), ty, ftz: false } = comparison.op()? else {
            return None;
        };
        // Infinities that cancel give NaN in the sum, and are equal in the comparison.
        let takes_nan_as_equal =
            (relation & Relation::EQUAL == 0) == (relation & Relation::UNORDERED == 0);
        match (self.uses.source(self.routine, comparison.operands[0])?, comparison.operands[1]) {
            (
                (Op::Float(FloatOp::Add | FloatOp::Sub, _, Mode { ftz: false, .. }), terms),
                Operand::Constant(0),
            ) if takes_nan_as_equal => Some(self.sources(terms, ty)),
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        instruction: &Instruction,
        op: FloatOp,
        ty: Type,
    ) -> Vec<(Shape, Vec<Sources>, Variant)> {
        let mut written = self.sources(&instruction.operands, ty);
        let mut forms = Vec::new();
        let shape = match op {
            FloatOp::Add | FloatOp::Sub => {
                written[1] = times(&written[1], Signs::of(op == FloatOp::Sub));
                forms.extend(self.fused(instruction, &written, ty));
                Shape::Sum
            }
            FloatOp::Mul => Shape::Product(0),
            FloatOp::Fma => Shape::Fma,
            _ => return forms,
        };
        let equivalents = equivalents(shape, ty, &instruction.operands, &written);
        let as_written = equivalents.into_iter().chain([(shape, written)]);
        forms.extend(as_written.map(|(shape, operands)| (shape, operands, Variant::AsWritten)));
        for scaled in scaled_products(self.routine, &self.uses, instruction) {
            let mut operands = self.sources(&scaled.factors, ty);
            operands[0] = times(&operands[0], Signs::of(scaled.is_negated));
            forms.push((
                Shape::Product(scaled.exponent),
                operands,
                Variant::Scaled { product: scaled.product },
            ));
        }
        forms
    }

    /// An FMA for each product that may be one of a sum's `terms`.
    fn fused(
        &mut self,
        sum: &Instruction,
        terms: &[Sources],
        ty: Type,
    ) -> Vec<(Shape, Vec<Sources>, Variant)> {
        let mut forms = Vec::new();
        let sides = if sum.operands[0] == sum.operands[1] { 0..1 } else { 0..2 };
        for side in sides.filter(|_| is_free_sum(sum)) {
            for &(source, signs) in &terms[side] {
                if let Source::Result(product) = source
                    && let Some(position) = self.uses.writer[product]
                    && let Some((own, factors)) = factors(self.routine.at(position))
                    && own.lane() == ty.lane()
                {
                    let factors = self.sources(&factors, own);
                    let operands = vec![
                        times(&factors[0], signs),
                        factors[1].clone(),
                        terms[1 - side].clone(),
                    ];
                    forms.push((Shape::Fma, operands, Variant::Fused { side, product }));
                }
            }
        }
        forms
    }
}

/// The other shapes that give an instruction's very bits.
fn equivalents(
    shape: Shape,
    ty: Type,
    operands: &[Operand],
    written: &[Sources],
) -> Vec<(Shape, Vec<Sources>)> {
    let factor_beside = |exponent| {
        (0..2).find_map(|index| {
            Some(times(&written[1 - index], sign_of_power(operands[index], ty, exponent)?))
        })
    };
    let two = vec![(Source::Constant(power_of_two(ty.lane(), 1)), Signs::PLUS)];
    Vec::from_iter(match shape {
        Shape::Sum if written[0] == written[1] => {
            Some((Shape::Product(0), vec![written[0].clone(), two]))
        }
        Shape::Product(_) => factor_beside(1).map(|x| (Shape::Sum, vec![x.clone(), x])),
        Shape::Fma if is_minus_zero(operands[2], ty) => {
            Some((Shape::Product(0), written[..2].into()))
        }
        Shape::Fma => factor_beside(0).map(|x| (Shape::Sum, vec![x, written[2].clone()])),
        _ => None,
    })
}
