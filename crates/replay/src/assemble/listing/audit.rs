//! The check that a rewritten routine and the machine code account for each other.

use std::collections::HashSet;

use super::flow::{Shape, Source};
use super::machine::{Step, Work};
use super::matching::Match;
use super::needed::{Code, needed};
use super::verdicts::Verdicts;
use super::written::{Kind, is_move};
use crate::form::address::Space;
use crate::form::op::{FloatOp, Op};
use crate::form::program::{Action, Effect, Instruction, Routine};
use crate::form::types::Type;

impl Verdicts<'_> {
    /// The lines at which they do not.
    pub fn unexplained(&self, routine: &Routine) -> Vec<u32> {
        [self.without_code(routine), self.without_instruction(routine)].concat()
    }

    pub(super) fn is_arithmetic(&self, instruction: &Instruction) -> bool {
        let kind = instruction.results.first().and_then(|&value| self.written.kinds.get(value));
        kind == Some(&Kind::Arithmetic)
    }

    /// Whether all that a step may read is something that its instruction may.
    fn reads_nothing_else(&self, copy: &Match) -> bool {
        let written =
            || self.written.forms[copy.form].operands.iter().flatten().map(|&(source, _)| source);
        let is_expected = |source: Source| match source {
            Source::Result(step) => {
                let mut values = self.matching().values_of(step).peekable();
                values.peek().is_none()
                    || values.any(|value| written().any(|own| own == Source::Result(value)))
            }
            Source::Constant(_) => written().any(|own| {
                own == source
                    || matches!(own, Source::Result(value) if self.written.is_foldable[value])
            }),
            _ => true,
        };
        copy.is_traced
            && self.listing.steps[copy.step]
                .operands
                .iter()
                .flatten()
                .all(|&(source, _)| is_expected(source))
    }

    fn code(&self, instruction: &Instruction) -> Code {
        let copies =
            instruction.results.first().map_or(&[][..], |&value| self.matching().copies(value));
        // Stores to shared and local memory can be merged with their neighbours, but no others are.
        let is_global_store = matches!(instruction.action, Action::Effect(Effect::Store(access) | Effect::Atomic(access, _)) if access.space == Space::Generic);
        let never_acts = matches!(instruction.action, Action::Effect(_))
            && instruction.operands[0].constant() == Some(0);
        match copies {
            [] if self.is_arithmetic(instruction) || never_acts => Code::Missing,
            [] if is_global_store && !self.listing.lines.contains(&instruction.line) => {
                Code::Missing
            }
            [_, ..] if copies.iter().all(|copy| self.reads_nothing_else(copy)) => Code::Traced,
            _ => Code::Other,
        }
    }

    /// Whether the assembler is free to change an instruction, and has no code for it.
    fn is_missing(&self, instruction: &Instruction, op: Op) -> bool {
        let value = instruction.results[0];
        match op {
            // A value that is not known was made by a rewrite.
            _ if self.written.is_foldable.get(value) != Some(&false) || is_move(instruction) => {
                false
            }
            Op::Unit(unit) => {
                unit.ty() != Type::F64 && self.unit_steps(instruction).next().is_none()
            }
            _ if !self.matching().copies(value).is_empty() => false,
            Op::Float(FloatOp::Add | FloatOp::Sub | FloatOp::Mul, _, mode) => {
                mode.rounding.is_none()
            }
            // The comparisons within one instruction's long sequence are the assembler's own affair.
            Op::Compare { ty, .. } => {
                ty.is_float() && !self.written.long_sequences.contains(&instruction.line)
            }
            _ => false,
        }
    }

    fn without_code(&self, routine: &Routine) -> Vec<u32> {
        // A basic block with no code at all is one that the assembler knows is never reached.
        let has_code = |each: &Instruction| {
            self.listing.lines.contains(&each.line) || self.code(each) == Code::Traced
        };
        let basic_blocks = routine.basic_blocks.iter().enumerate();
        let is_reached: Vec<_> = basic_blocks
            .map(|(index, bb)| index == 0 || bb.instructions.iter().any(has_code))
            .collect();
        let is_needed = needed(routine, &is_reached, &|instruction| self.code(instruction));
        let missing = routine.instructions().filter(|&((bb, _), each)| {
            is_reached[bb]
                && each
                    .op()
                    .is_some_and(|op| is_needed[each.results[0]] && self.is_missing(each, op))
        });
        missing.map(|(_, instruction)| instruction.line).collect()
    }

    /// The lines of plain arithmetic at which the machine code has arithmetic that fits nothing.
    fn without_instruction(&self, routine: &Routine) -> Vec<u32> {
        let is_long =
            |line| self.written.long_sequences.contains(line) || self.units.contains_key(line);
        let plain = routine
            .instructions()
            .filter(|(_, each)| self.is_arithmetic(each) && !is_move(each) && !is_long(&each.line));
        let plain: HashSet<_> =
            plain.filter_map(|(_, each)| Some((each.line, each.op()?.result().lane()))).collect();

        let steps = &self.listing.steps;
        let explained =
            self.own_steps.iter().filter(|&&step| self.matching().values_of(step).next().is_some());
        // The other lane of a 16-bit instruction often works on nothing.
        let explained: HashSet<_> = explained.map(|&step| steps[step].first_lane).collect();
        let strange = |&step: &usize| match steps[step] {
            Step {
                work: Work::Arithmetic(Shape::Sum | Shape::Product(_) | Shape::Fma, lane),
                line: Some(line),
                first_lane,
                ..
            } => {
                (plain.contains(&(line, lane)) && !explained.contains(&first_lane)).then_some(line)
            }
            _ => None,
        };
        self.own_steps.iter().filter_map(strange).collect()
    }
}
