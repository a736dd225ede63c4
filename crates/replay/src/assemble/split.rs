//! Finds a term of a sum as two factors, which an FMA can take.
//!
//! A term may be a product on one path and something else on another, as in a loop whose first turn the
//! assembler has set apart. Its factors then take the same paths, and on the others they are the term
//! itself and 1, with which the FMA is the plain sum.

use std::collections::{BTreeMap, HashMap};

use super::listing::moved_operand;
use super::products::{factors, in_lanes};
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Operand, Position, Routine, Value};
use crate::form::types::Type;
use crate::form::uses::Uses;

pub(super) struct Splitter<'a> {
    pub routine: &'a mut Routine,
    uses: &'a Uses,
    predecessors: Vec<Vec<usize>>,
    /// The basic block of each parameter, and its index there.
    parameters: HashMap<Value, (usize, usize)>,
    /// What goes before some instructions, and whether it takes their place. Positions stay valid until
    /// the end that way.
    edits: BTreeMap<Position, (Vec<Instruction>, bool)>,
}

impl<'a> Splitter<'a> {
    pub fn new(routine: &'a mut Routine, uses: &'a Uses) -> Self {
        let basic_blocks = routine.basic_blocks.iter().enumerate();
        let parameters = basic_blocks.flat_map(|(number, bb)| {
            bb.parameters.iter().enumerate().map(move |(index, &value)| (value, (number, index)))
        });
        let (parameters, predecessors) = (parameters.collect(), routine.predecessors());
        Self { routine, uses, predecessors, parameters, edits: BTreeMap::new() }
    }

    pub fn replace(&mut self, position: Position, instructions: Vec<Instruction>) {
        let edit = self.edits.entry(position).or_default();
        edit.0.extend(instructions);
        edit.1 = true;
    }

    pub fn finish(self) {
        self.routine.expand_instructions(
            self.edits.into_iter().collect(),
            |routine, bb, old, (new, replaces)| {
                routine.basic_blocks[bb]
                    .instructions
                    .extend(new.into_iter().chain((!replaces).then_some(old)));
            },
        );
    }

    /// The operands of which a value is a copy, a part or a negation.
    fn inputs(&self, value: Value, lane: Type) -> Vec<Operand> {
        if let Some(&(bb, index)) = self.parameters.get(&value) {
            let edges = self.predecessors[bb]
                .iter()
                .flat_map(|&from| self.routine.basic_blocks[from].exit.edges());
            return edges.filter(|edge| edge.to == bb).map(|edge| edge.arguments[index]).collect();
        }
        let Some(instruction) = self.uses.writer[value].map(|position| self.routine.at(position))
        else {
            return Vec::new();
        };
        match instruction.op() {
            Some(Op::Select(part) | Op::Pack(part)) if part.bits() >= lane.bits() => {
                instruction.operands[..2].into()
            }
            Some(Op::Extract { part, .. }) if part.bits() >= lane.bits() => {
                instruction.operands.clone()
            }
            _ => Vec::from_iter(moved_operand(instruction).map(|(operand, _)| operand)),
        }
    }

    /// The values on the paths from some of the `products` to a term, with those products among them.
    fn paths(&self, term: Value, lane: Type, products: &[Value]) -> Vec<Value> {
        let (mut readers, mut pending) = (HashMap::from([(term, Vec::new())]), vec![term]);
        while let Some(value) = pending.pop() {
            let inputs =
                if products.contains(&value) { Vec::new() } else { self.inputs(value, lane) };
            for input in inputs.into_iter().filter_map(Operand::value) {
                pending.extend((!readers.contains_key(&input)).then_some(input));
                readers.entry(input).or_default().push(value);
            }
        }
        let (mut on_paths, mut pending) = (Vec::new(), products.to_vec());
        while let Some(value) = pending.pop() {
            if let Some(next) = readers.remove(&value) {
                on_paths.push(value);
                pending.extend(next);
            }
        }
        on_paths.sort_unstable();
        on_paths
    }

    /// `None` if one of the products does not reach the term.
    pub fn factors(&mut self, term: Operand, ty: Type, products: &[Value]) -> Option<[Operand; 2]> {
        let (term, lane) = (term.value()?, ty.lane());
        let on_paths = self.paths(term, lane, products);
        let mut split = HashMap::new();
        for &product in products {
            let (own, factors) = factors(self.routine.at(self.uses.writer[product]?))?;
            if own.lane() != lane || on_paths.binary_search(&product).is_err() {
                return None;
            }
            split.insert(product, factors);
        }
        // Only a parameter can come before its inputs in the code, so those are made first.
        let (joins, steps): (Vec<Value>, Vec<Value>) = on_paths
            .iter()
            .filter(|value| !products.contains(value))
            .partition(|value| self.parameters.contains_key(value));
        for &join in &joins {
            let (bb, own) = (self.parameters[&join].0, self.routine.types[join]);
            let new = [(); 2].map(|()| self.routine.new_value(own));
            self.routine.basic_blocks[bb].parameters.extend(new);
            split.insert(join, new.map(Operand::Value));
        }
        let mut steps: Vec<_> =
            steps.into_iter().filter_map(|value| self.uses.writer[value]).collect();
        steps.sort_unstable();
        for position in steps {
            let factors = self.split_instruction(position, lane, &split);
            split.insert(self.routine.at(position).results[0], factors);
        }
        joins.into_iter().for_each(|join| self.pass_arguments(join, lane, &split));
        split.get(&term).copied()
    }

    fn split_instruction(&mut self, position: Position, lane: Type, split: &Split) -> [Operand; 2] {
        let instruction = self.routine.at(position).clone();
        let op = instruction.op().expect("only a computed value has inputs");
        let mut compute = |op: Op, operands: &[Operand]| {
            let result = self.routine.new_value(op.result());
            self.edits.entry(position).or_default().0.push(Instruction::compute(
                op,
                operands,
                result,
                instruction.line,
            ));
            Operand::Value(result)
        };
        if let Some((operand, change)) = moved_operand(&instruction) {
            let [a, b] = factors_of(operand, op.result(), lane, split);
            return match change.map(|change| (change, Op::Float(change, op.result(), Mode::PLAIN)))
            {
                None => [a, b],
                Some((FloatOp::Neg, negate)) => [compute(negate, &[a]), b],
                Some((_, abs)) => [compute(abs, &[a]), compute(abs, &[b])],
            };
        }
        [0, 1].map(|factor| {
            let operands = instruction.operands.iter().zip(op.operands());
            let own = |(&operand, ty): (&Operand, Type)| match ty {
                Type::Pred => operand,
                _ => factors_of(operand, ty, lane, split)[factor],
            };
            compute(op, &Vec::from_iter(operands.map(own)))
        })
    }

    fn pass_arguments(&mut self, join: Value, lane: Type, split: &Split) {
        let ((bb, index), ty) = (self.parameters[&join], self.routine.types[join]);
        let mut predecessors = self.predecessors[bb].clone();
        predecessors.dedup();
        for from in predecessors {
            for edge in self.routine.basic_blocks[from]
                .exit
                .edges_mut()
                .iter_mut()
                .filter(|edge| edge.to == bb)
            {
                edge.arguments.extend(factors_of(edge.arguments[index], ty, lane, split));
            }
        }
    }
}

/// The factors of each value that has been split so far.
type Split = HashMap<Value, [Operand; 2]>;

fn factors_of(operand: Operand, ty: Type, lane: Type, split: &Split) -> [Operand; 2] {
    let found = operand.value().and_then(|value| split.get(&value));
    found.copied().unwrap_or_else(|| [operand, in_lanes(1.0, lane, ty.bits())])
}
