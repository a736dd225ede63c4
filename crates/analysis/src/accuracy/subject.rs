//! What a survey measures, and the measuring of one run of inputs.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use mufu::Backend;
use mufu_formula::{Formula, Reference, Truth};
use mufu_function::{Batch, Column, Evaluator, Function, Model, Truths};
use mufu_numbers::{Float, Type};

use super::dense::{self, Dense};
use super::domain::Domain;
use super::interval::{Interval, counted_as, counted_bits};
use super::stats::{Stats, is_reversal};

/// Up to this many inputs, a function of the catalog is cheap to evaluate at each.
const SMALL_SWEEP: u64 = 1 << 26;

/// One result of one function, and who computes it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub function: &'a Function,
    pub result: usize,
    pub reference: &'a Reference,
    pub evaluator: &'a dyn Evaluator,
    /// A second evaluator, whose differences from the first are counted.
    pub compared_with: Option<&'a dyn Evaluator>,
    /// It runs the loops that take the totals, and changes none of them.
    pub backend: Backend,
}

/// The reference for each result of a function: a user's `formula`, or else its own true value.
pub fn references(function: &Function, formula: Option<&str>) -> Result<Vec<Reference>> {
    let formulas = match (formula, &function.truths) {
        (Some(text), _) => {
            let count = function.results.len();
            ensure!(
                count == 1,
                "{function} has {count} results, but a formula gives one true value"
            );
            let names: Vec<_> = function.operands.iter().map(|port| port.name.as_str()).collect();
            // One operand is x, whatever the function calls it.
            let as_x = Formula::parse(text, &["x"]).ok().filter(|_| names.len() == 1);
            vec![as_x.map_or_else(|| Formula::parse(text, &names), Ok)?]
        }
        (None, Truths::Known(formulas)) => formulas.clone(),
        (None, Truths::Unknown(reason)) => bail!(
            "no true value is known for {function}: {reason}; give one with --true, as in --true 'exp(x)'"
        ),
    };
    let results = formulas.into_iter().zip(&function.results);
    Ok(results.map(|(formula, port)| Reference::new(formula, counted_as(port.ty))).collect())
}

/// The buffers of one thread.
pub(super) struct Scratch {
    batch: Batch,
    dense: dense::Scratch,
}

impl Scratch {
    pub fn new(function: &Function) -> Self {
        Self { batch: Batch::new(function, 0), dense: dense::Scratch::default() }
    }
}

impl<'a> Subject<'a> {
    /// A result as the model gives it.
    pub fn new(model: &'a Model, result: usize, reference: &'a Reference) -> Self {
        let (function, backend) = (model.function, model.simulator.backend);
        Self { function, result, reference, evaluator: model, compared_with: None, backend }
    }

    /// The format in which the errors are measured.
    pub fn float(&self) -> Float {
        counted_as(self.function.results[self.result].ty)
    }

    /// The size at which a result has saturated.
    fn ceiling(&self) -> f64 {
        if self.reference.formula().lone_call() == Some("tanh") { 1.0 } else { f64::INFINITY }
    }

    pub(super) fn measure(
        &self,
        domain: &Domain,
        inputs: Range<u64>,
        Scratch { batch, dense }: &mut Scratch,
    ) -> Result<Stats> {
        // One input more at the start, to see a reversal across the pieces' border.
        let start = inputs.start.saturating_sub((!domain.is_sampled()).into());
        let lead = (inputs.start - start) as usize;
        batch.resize((inputs.end - start) as usize);
        let f32_stride = domain.stride().filter(|_| domain.range().ty == Type::F32);
        self.fill_operands(domain, start, f32_stride, batch);
        let evaluate_other = |other: &dyn Evaluator| {
            other.evaluate(batch).map(|()| batch.results[self.result].clone())
        };
        let other_results = self.compared_with.map(evaluate_other).transpose()?;
        self.evaluator.evaluate(batch)?;

        let column = &batch.results[self.result];
        let is_cheap =
            self.reference.formula().meaning().is_some() && domain.inputs() <= SMALL_SWEEP;
        let mut stats = match (&batch.operands[0], column) {
            (Column::U32(x), Column::U32(y))
                if f32_stride.is_some() && self.float() == Float::F32 && !is_cheap =>
            {
                let (reference, ceiling) = (self.reference, self.ceiling());
                let counts_reversals = !domain.is_sampled();
                let run = Dense { reference, ceiling, x, y, start, lead, counts_reversals };
                self.backend.vectorize(
                    #[inline(always)]
                    || run.measure(dense),
                )?
            }
            _ => self.measure_each(domain, start, lead, batch)?,
        };
        if let Some(other) = other_results.filter(|other| other != column) {
            let bits = |column: &Column, row| self.function.compared(self.result, column.get(row));
            let differing =
                (lead..batch.rows()).filter(|&row| bits(&other, row) != bits(column, row));
            differing.for_each(|row| stats.differing.add(start + row as u64));
        }
        Ok(stats)
    }

    fn fill_operands(
        &self,
        domain: &Domain,
        start: u64,
        f32_stride: Option<u64>,
        batch: &mut Batch,
    ) {
        if let Some(stride) = f32_stride {
            // The usual case gets a loop that can be vectorised. Ranks of f32 fit in 32 bits.
            let (first, stride) = (domain.rank(0, start) as i32, stride as i32);
            let rank = move |row: usize| first.wrapping_add((row as i32).wrapping_mul(stride));
            return self.backend.vectorize(
                #[inline(always)]
                || batch.operands[0].fill(|row| Float::F32.at_rank(rank(row).into())),
            );
        }
        for (operand, column) in batch.operands.iter_mut().enumerate() {
            let range: Interval = domain.ranges[operand];
            column.fill(|row| range.element(domain.rank(operand, start + row as u64)));
        }
    }

    /// Takes a true value for each input. The batch's first row is the input `start`, and its
    /// first `lead` rows belong to the piece before.
    fn measure_each(
        &self,
        domain: &Domain,
        start: u64,
        lead: usize,
        batch: &Batch,
    ) -> Result<Stats> {
        let (float, ceiling, ty) =
            (self.float(), self.ceiling(), self.function.results[self.result].ty);
        let (mut stats, mut operands) = (Stats::default(), vec![0.0; domain.ranges.len()]);
        let mut before = (f64::NAN, Truth::from(f64::NAN));
        for (row, element) in batch.results[self.result].iter().enumerate() {
            for ((value, range), column) in
                operands.iter_mut().zip(&domain.ranges).zip(&batch.operands)
            {
                *value = range.float().value(counted_bits(range.ty, column.get(row)));
            }
            let (at, bits) = (start + row as u64, counted_bits(ty, element));
            let now = (float.value(bits), self.reference.at(&operands)?);
            if row >= lead {
                stats.add(float, ceiling, at, bits, now.1);
            }
            if !domain.is_sampled() && is_reversal(before, now) {
                stats.reversals.add(at);
            }
            before = now;
        }
        Ok(stats)
    }
}
