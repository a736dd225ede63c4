//! What became of each instruction of one routine.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use mufu::Meaning;

use super::code::Listing;
use super::flow::{Shape, Source};
use super::machine::{Step, Work};
use super::matching::{Match, Matching};
use super::written::{Variant, Written};
use crate::assemble::places::Rule;
use crate::assemble::products::Fusion;
use crate::form::op::{Op, UnitOp};
use crate::form::program::{Instruction, Routine, Value};

/// How far back an operand of the unit is followed, through the scaling of its range, to a constant.
const SCALING_STEPS: usize = 3;

pub(in crate::assemble) struct Verdicts<'a> {
    pub(super) listing: &'a Listing<'a>,
    pub(super) own_steps: Vec<usize>,
    /// The steps of the unit at each line.
    pub(super) units: HashMap<u32, Vec<usize>>,
    pub(super) written: Written,
    /// It is slow to make, and most passes have no question that needs it.
    matching: OnceCell<Matching>,
    lines: HashMap<Value, u32>,
}

/// The function of MUFU that an approximate instruction runs.
fn unit_function(unit: UnitOp) -> &'static str {
    match unit.0.meanings[0] {
        Meaning::Sin => "SIN",
        Meaning::Cos => "COS",
        Meaning::Exp2 => "EX2",
        Meaning::Log2 => "LG2",
        Meaning::ReciprocalSqrt => "RSQ",
        Meaning::Sqrt => "SQRT",
        Meaning::Tanh => "TANH",
        _ => "RCP",
    }
}

impl<'a> Verdicts<'a> {
    pub fn new(listing: &'a Listing<'a>, routine: &Routine) -> Self {
        let (own_steps, written) =
            (listing.steps_of(routine.line), Written::of(routine, listing.parameters_of(routine)));
        let mut units = HashMap::<_, Vec<_>>::new();
        for &index in &own_steps {
            if let Step { work: Work::Unit(_), line: Some(line), .. } = listing.steps[index] {
                units.entry(line).or_default().push(index);
            }
        }
        let lines = routine
            .instructions()
            .flat_map(|(_, each)| each.results.iter().map(|&value| (value, each.line)));

        Self {
            listing,
            own_steps,
            units,
            written,
            matching: OnceCell::new(),
            lines: lines.collect(),
        }
    }

    pub(super) fn matching(&self) -> &Matching {
        self.matching
            .get_or_init(|| Matching::new(&self.listing.steps, &self.own_steps, &self.written))
    }

    /// The steps of the unit that may compute an approximate instruction, or one that is equal to it.
    pub(super) fn unit_steps(&self, instruction: &Instruction) -> impl Iterator<Item = usize> {
        let function =
            if let Some(Op::Unit(unit)) = instruction.op() { unit_function(unit) } else { "" };
        let twins = self.written.twins(instruction.results[0]).iter().map(|twin| self.lines[twin]);
        let steps = twins
            .chain([instruction.line])
            .filter_map(|line| self.units.get(&line))
            .flatten()
            .copied();
        steps.filter(move |&step| matches!(self.listing.steps[step].work, Work::Unit(own) if own.starts_with(function)))
    }

    fn reads_only_constants(&self, step: usize, depth: usize) -> bool {
        let is_constant = |&(source, _): &(Source, _)| match source {
            Source::Constant(_) => true,
            Source::Result(earlier) => depth > 0 && self.reads_only_constants(earlier, depth - 1),
            _ => false,
        };
        let operands = &self.listing.steps[step].operands;
        !operands.is_empty() && operands.iter().flatten().all(is_constant)
    }

    /// Whether the assembler rewrote an instruction as a rule would.
    pub fn follows(&self, rule: Rule, instruction: &Instruction) -> bool {
        match rule {
            Rule::Constant | Rule::Reciprocal => {
                let is_alone = self
                    .written
                    .at_line
                    .get(&instruction.line)
                    .is_none_or(|values| values.len() == 1);
                !self
                    .unit_steps(instruction)
                    .any(|step| is_alone || self.reads_only_constants(step, SCALING_STEPS))
            }
            Rule::Peephole if matches!(instruction.op(), Some(Op::Unit(_))) => {
                self.unit_steps(instruction).next().is_none()
            }
            _ => self.matching().copies(instruction.results[0]).is_empty(),
        }
    }

    pub(super) fn variant(&self, copy: &Match) -> Variant {
        self.written.forms[copy.form].variant
    }

    /// The product that another has taken in to scale it, and whether all of its copies agree.
    pub fn scaling(&self, outer: Value) -> (Option<Value>, bool) {
        let variants: Vec<_> =
            self.matching().copies(outer).iter().map(|copy| self.variant(copy)).collect();
        let is_agreed = variants.iter().all(|&variant| variant == variants[0]);
        match variants.last() {
            Some(&Variant::Scaled { product }) => (Some(product), is_agreed),
            _ => (None, is_agreed),
        }
    }

    /// The products that a sum has taken in, and those about which its copies disagree, with their sides.
    pub fn fusion(&self, sum: Value) -> (Option<Fusion>, Vec<(usize, Value)>) {
        let copies = self.matching().copies(sum);
        let fusions = copies.iter().filter_map(|copy| match self.variant(copy) {
            Variant::Fused { side, product } => Some((side, product)),
            _ => None,
        });
        let fusions: Vec<_> = fusions.collect();
        let times_fused =
            |fusion: (usize, Value)| fusions.iter().filter(|&&other| other == fusion).count();
        let times_rounded = |(side, product): (usize, Value)| {
            let reads_it =
                |copy: &&Match| match (self.variant(copy), self.written.forms[copy.form].shape) {
                    (Variant::Fused { side: own, .. }, _) => {
                        own != side && copy.reads[2].contains(&product)
                    }
                    (_, Shape::Sum) => copy.reads[side].contains(&product),
                    _ => copy.reads[0].contains(&product),
                };
            copies.iter().filter(reads_it).count()
        };
        // Where the copies disagree, most of them decide.
        let side =
            fusions.iter().max_by_key(|&&fusion| times_fused(fusion)).map_or(0, |fusion| fusion.0);
        let (mut products, mut disputed) = (Vec::new(), Vec::new());
        for fusion @ (own, product) in BTreeSet::from_iter(fusions.iter().copied()) {
            let rounded = times_rounded(fusion);
            products.extend((own == side && times_fused(fusion) >= rounded).then_some(product));
            disputed.extend((own != side || rounded > 0).then_some(fusion));
        }
        ((!products.is_empty()).then_some(Fusion { side, products }), disputed)
    }
}
