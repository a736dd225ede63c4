//! A sum that the assembler computes twice, to spare a register, and fuses only once. What reads it may
//! be computed twice too. In the end, each reader must be seen to take one version alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::flow::{Shape, Source};
use super::verdicts::Verdicts;
use super::written::{Variant, is_move};
use crate::assemble::known::reached_from;
use crate::assemble::products::Repeat;
use crate::form::program::{Exit, Instruction, Operand, Routine, Value};

/// The most values that are followed in two versions.
const MOST_VALUES: usize = 64;

/// For each step that computes such a value: that value, and whether it comes of the fused sum.
type Versions = HashMap<usize, (Value, bool)>;

/// An instruction that reads such a value, and whether each of its steps takes the fused version.
struct Reader {
    line: u32,
    /// `None` if it cannot be computed twice.
    result: Option<Value>,
    steps: BTreeMap<usize, bool>,
}

impl Verdicts<'_> {
    /// `None` if the version that a reader takes depends on the path to it, as in a loop's turns.
    pub fn repeat(&self, routine: &Routine, sum: Value) -> Option<Repeat> {
        let copies = self.matching().copies(sum);
        let variants = Vec::from_iter(copies.iter().map(|copy| self.variant(copy)));
        let fused = *variants.iter().find(|&&variant| variant != Variant::AsWritten)?;
        let mut versions: Versions =
            copies.iter().map(|copy| (copy.step, (sum, self.variant(copy) == fused))).collect();
        if versions.len() < copies.len()
            || variants.iter().any(|variant| ![fused, Variant::AsWritten].contains(variant))
        {
            return None;
        }
        let (mut values, mut plain_readers) = (vec![sum], BTreeSet::new());
        for next in 0..MOST_VALUES {
            let Some(&value) = values.get(next) else {
                return Some(Repeat { values, plain_readers });
            };
            for Reader { line, result, steps } in self.readers(routine, value, &versions)? {
                let is_known = result.is_some_and(|result| values.contains(&result));
                let fused_steps = steps.values().filter(|&&is_fused| is_fused).count();
                if !is_known && [0, steps.len()].contains(&fused_steps) {
                    plain_readers.extend((fused_steps < steps.len()).then_some((line, value)));
                    continue;
                }
                // Each of its steps must be of one version, and it must not lead back to itself.
                let result = result.filter(|&result| self.written.comes_before(value, result))?;
                let is_consistent = |(&step, &is_fused)| {
                    versions.insert(step, (result, is_fused))
                        == is_known.then_some((result, is_fused))
                };
                if !steps.iter().all(is_consistent)
                    || steps.len() < self.matching().copies(result).len()
                {
                    return None;
                }
                values.extend((!is_known).then_some(result));
            }
        }
        None
    }

    /// `None` if some reader's version cannot be told.
    fn readers(&self, routine: &Routine, value: Value, versions: &Versions) -> Option<Vec<Reader>> {
        let carried = |each: &Instruction| if is_move(each) { usize::MAX } else { 0 };
        let is_reached = reached_from(routine, vec![value], carried);
        let reads_it =
            |operands: &[Operand]| operands.iter().filter_map(|x| x.value()).any(|x| is_reached[x]);
        if routine
            .basic_blocks
            .iter()
            .any(|bb| matches!(&bb.exit, Exit::Return(results) if reads_it(results)))
        {
            return None;
        }
        let mut readers = Vec::new();
        for (_, instruction) in routine.instructions().filter(|(_, each)| !is_move(each)) {
            let (line, result) = (instruction.line, instruction.results.first().copied());
            let copies = result.map_or(&[][..], |result| self.matching().copies(result));
            // A sum reads the factors of the product that it has taken in.
            let forms = Vec::from_iter(copies.iter().map(|copy| &self.written.forms[copy.form]));
            let is_in_form = forms
                .iter()
                .flat_map(|form| form.operands.iter().flatten())
                .any(|source| source.0 == Source::Result(value));
            if is_in_form {
                let steps =
                    self.versions_read(copies.iter().map(|copy| copy.step), value, versions)?;
                let is_plain = copies.iter().all(|copy| {
                    copy.is_traced && !matches!(self.variant(copy), Variant::Scaled { .. })
                });
                let result = result.filter(|_| forms[0].shape != Shape::Comparison);
                readers.push(is_plain.then_some(Reader { line, result, steps })?);
            } else if copies.is_empty()
                && !self.is_arithmetic(instruction)
                && reads_it(&instruction.operands)
            {
                let at_line = self
                    .own_steps
                    .iter()
                    .copied()
                    .filter(|&step| self.listing.steps[step].line == Some(line));
                let steps = self
                    .versions_read(at_line, value, versions)
                    .filter(|steps| !steps.is_empty())?;
                readers.push(Reader { line, result: None, steps });
            }
        }
        Some(readers)
    }

    /// The version of a value that each of some steps takes; `None` if one of them may take both.
    fn versions_read(
        &self,
        steps: impl Iterator<Item = usize>,
        value: Value,
        versions: &Versions,
    ) -> Option<BTreeMap<usize, bool>> {
        let mut read = BTreeMap::new();
        for step in steps {
            for (source, _) in self.listing.trace.all_sources(step) {
                if let Source::Result(earlier) = source
                    && let Some(&(_, is_fused)) =
                        versions.get(&earlier).filter(|version| version.0 == value)
                    && read.insert(step, is_fused) == Some(!is_fused)
                {
                    return None;
                }
            }
        }
        Some(read)
    }
}
