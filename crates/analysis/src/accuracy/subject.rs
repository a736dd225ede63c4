//! What a survey measures, and the measuring of one run of inputs.

use std::ops::Range;

use anyhow::{Context, Result};
use mufu::{Format, MAX_OPERANDS, Meaning};
use mufu_function::{Batch, Column, Evaluator, Function};
use mufu_numbers::reference::true_value;
use mufu_numbers::{Float, Type, Words};

use super::domain::Domain;
use super::stats::Stats;

/// One result of one function, and who computes it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub function: &'a Function,
    pub result: usize,
    pub meaning: Meaning,
    /// Of the operands and the result alike.
    pub format: Format,
    pub evaluator: &'a dyn Evaluator,
    /// A second evaluator, whose differences from the first are counted.
    pub compared_with: Option<&'a dyn Evaluator>,
}

/// The buffers of one thread.
pub(super) struct Scratch {
    batch: Batch,
    /// The words of each operand's first lane, and of the result's.
    operands: Vec<Vec<u32>>,
    results: Vec<u32>,
    truths: Vec<f64>,
}

impl Scratch {
    pub fn new(function: &Function) -> Self {
        let operands = vec![Vec::new(); function.operands.len()];
        Self { batch: Batch::new(function, 0), operands, results: Vec::new(), truths: Vec::new() }
    }
}

impl<'a> Subject<'a> {
    /// The format in which a function's errors are measured.
    ///
    /// # Errors
    /// If they cannot be measured.
    pub fn format_of(function: &Function) -> Result<Format> {
        let ty = function.results[0].ty;
        let is_uniform =
            function.operands.iter().chain(&function.results).all(|port| port.ty == ty);
        let is_known = function.results.iter().all(|port| port.meaning.is_some());
        let format = ty.format().filter(|_| is_uniform && is_known);
        format.with_context(|| {
            format!("no true value is known for {function}, so its error cannot be measured")
        })
    }

    pub fn new(
        function: &'a Function,
        result: usize,
        evaluator: &'a dyn Evaluator,
    ) -> Result<Self> {
        let format = Self::format_of(function)?;
        let meaning = function.results[result].meaning.context("the result has no true value")?;
        Ok(Self { function, result, meaning, format, evaluator, compared_with: None })
    }

    pub(super) fn measure(
        &self,
        domain: &Domain,
        inputs: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<Stats> {
        // The usual format gets a copy of the loops in which it is a constant.
        match self.format == Format::F32 {
            true => self.measure_as::<true>(domain, inputs, scratch),
            false => self.measure_as::<false>(domain, inputs, scratch),
        }
    }

    #[inline(never)]
    fn measure_as<const F32: bool>(
        &self,
        domain: &Domain,
        inputs: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<Stats> {
        let Scratch { batch, operands, results, truths } = scratch;
        let format = if F32 { Format::F32 } else { self.format };
        let float = || if F32 { Float::F32 } else { format.word_float() };
        // One input more at the start, to see a reversal across the pieces' border.
        let start = inputs.start.saturating_sub(1);
        let lead = (inputs.start - start) as usize;
        batch.resize((inputs.end - start) as usize);
        // An x2 element gets the same value in both halves.
        let copies = Type::from(format).in_every_lane(1);
        for (operand, (words, column)) in operands.iter_mut().zip(&mut batch.operands).enumerate() {
            words.clear();
            words.extend(
                (start..inputs.end).map(|i| float().at_rank(domain.rank(operand, i)) as u32),
            );
            column.fill(|row| format.element(words[row]) * copies);
        }
        let evaluate_other = |other: &dyn Evaluator| {
            other.evaluate(batch).map(|()| batch.results[self.result].clone())
        };
        let other_results = self.compared_with.map(evaluate_other).transpose()?;
        self.evaluator.evaluate(batch)?;
        let column = &batch.results[self.result];
        results.resize(batch.rows(), 0);
        column.for_each(|row, bits| results[row] = format.word(Type::from(format).lane(bits, 0)));

        let value = |word: u32| float().value(word.into());
        let values = |row| -> [f64; MAX_OPERANDS] {
            std::array::from_fn(|i| {
                operands.get(i).map_or(0.0, |words: &Vec<u32>| value(words[row]))
            })
        };
        truths.clear();
        match &operands[..] {
            [x] => truths.extend(x.iter().map(|&x| true_value(self.meaning, [value(x), 0.0, 0.0]))),
            _ => truths.extend((0..batch.rows()).map(|row| true_value(self.meaning, values(row)))),
        }

        let mut stats = Stats::default();
        let ceiling = if self.meaning == Meaning::Tanh { 1.0 } else { f64::INFINITY };
        for ((&word, &truth), at) in results[lead..].iter().zip(&truths[lead..]).zip(inputs) {
            stats.add(float(), ceiling, at, word.into(), truth);
        }
        if !domain.is_sampled() {
            for ((words, truths), at) in results.windows(2).zip(truths.windows(2)).zip(start + 1..)
            {
                let (before, after) = (value(words[0]), value(words[1]));
                if (after < before) & (truths[1] > truths[0])
                    | (after > before) & (truths[1] < truths[0])
                {
                    stats.reversals.add(at);
                }
            }
        }
        if let Some(other) = other_results.filter(|other| other != column) {
            let bits = |column: &Column, row| self.function.compared(self.result, column.get(row));
            let differing =
                (lead..batch.rows()).filter(|&row| bits(&other, row) != bits(column, row));
            differing.for_each(|row| stats.differing.add(start + row as u64));
        }
        Ok(stats)
    }
}
