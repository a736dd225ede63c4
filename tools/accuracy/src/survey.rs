//! The one sweep behind every figure: a domain, cut into pieces, each with its totals.

use std::ops::Range;

use anyhow::Result;
use mufu::{Format, Meaning, Operation};
use mufu_numbers::reference::true_value;
use mufu_numbers::{Float, FormatExt};
use mufu_sweep::{Batch, Evaluator, Progress};
use rayon::prelude::*;

use crate::{Domain, Interval, Stats};

/// One result of one operation, and who computes it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub op: &'static Operation,
    pub result: usize,
    pub evaluator: &'a dyn Evaluator,
    /// A second evaluator, whose differences from the first are counted.
    pub rival: Option<&'a dyn Evaluator>,
}

pub struct Piece {
    pub(crate) inputs: Range<u64>,
    /// The first operand's values.
    pub span: Interval,
    pub stats: Stats,
}

pub struct Survey {
    pub domain: Domain,
    pub pieces: Vec<Piece>,
}

impl Survey {
    /// Sweeps a domain on all threads. No piece has one of the ranks `cuts` inside it.
    pub fn run(subject: Subject, domain: Domain, cuts: &[i64], progress: Progress) -> Result<Self> {
        let new_scratch = || (Batch::new(subject.op, 0), Vec::new());
        let piece = |(batch, truths): &mut (Batch, Vec<f64>), inputs: Range<u64>| {
            let stats = subject.measure(&domain, inputs.clone(), batch, truths)?;
            progress(inputs.end - inputs.start);
            Ok(Piece { span: domain.span(&inputs), inputs, stats })
        };
        let pieces =
            domain.pieces(cuts).into_par_iter().with_max_len(32).map_init(new_scratch, piece);
        Ok(Self { pieces: pieces.collect::<Result<_>>()?, domain })
    }

    /// The pieces that lie wholly in an interval.
    pub fn within(&self, interval: Interval) -> impl Iterator<Item = &Piece> + Clone {
        let start = self.pieces.partition_point(|piece| piece.span.first < interval.first);
        self.pieces[start..].iter().take_while(move |piece| piece.span.last <= interval.last)
    }

    /// The totals of the pieces that lie wholly in an interval.
    pub fn total(&self, interval: Interval) -> Stats {
        let mut total = Stats::default();
        self.within(interval).for_each(|piece| total.merge(&piece.stats));
        total
    }
}

impl Subject<'_> {
    pub fn meaning(&self) -> Meaning {
        self.op.meanings[self.result]
    }

    fn measure(
        &self,
        domain: &Domain,
        inputs: Range<u64>,
        batch: &mut Batch,
        truths: &mut Vec<f64>,
    ) -> Result<Stats> {
        // The usual format gets a copy of the loops in which it is a constant.
        match self.op.format == Format::F32 {
            true => self.measure_as::<true>(domain, inputs, batch, truths),
            false => self.measure_as::<false>(domain, inputs, batch, truths),
        }
    }

    #[inline(never)]
    fn measure_as<const F32: bool>(
        &self,
        domain: &Domain,
        inputs: Range<u64>,
        batch: &mut Batch,
        truths: &mut Vec<f64>,
    ) -> Result<Stats> {
        let float = || if F32 { Float::F32 } else { self.op.format.word_float() };
        // One input more at the start, to see a reversal across the pieces' border.
        let start = inputs.start.saturating_sub(1);
        let lead = (inputs.start - start) as usize;
        batch.resize((inputs.end - start) as usize);
        // An x2 element gets the same value in both halves.
        let copies = if self.op.format.lanes() == 2 { 0x1_0001 } else { 1 };
        for (operand, column) in batch.operands.iter_mut().enumerate() {
            for (word, index) in column.iter_mut().zip(start..) {
                *word = (float().at_rank(domain.rank(operand, index)) as u32).wrapping_mul(copies);
            }
        }
        let rival_results = self
            .rival
            .map(|rival| rival.evaluate(batch).map(|()| batch.results[self.result].clone()));
        self.evaluator.evaluate(batch)?;

        let meaning = self.meaning();
        let bits = |word: u32| u64::from(word) & (u64::MAX >> (64 - float().bits()));
        let value = |word: u32| float().value(bits(word));
        truths.clear();
        match &batch.operands[..] {
            [x] => truths.extend(x.iter().map(|&x| true_value(meaning, [value(x), 0.0, 0.0]))),
            _ => truths.extend(
                (0..batch.rows()).map(|row| true_value(meaning, batch.operands_at(row).map(value))),
            ),
        }

        let (mut stats, results) = (Stats::default(), &batch.results[self.result]);
        let ceiling = if meaning == Meaning::Tanh { 1.0 } else { f64::INFINITY };
        for ((&word, &truth), at) in results[lead..].iter().zip(&truths[lead..]).zip(inputs) {
            stats.add(float(), ceiling, at, bits(word), truth);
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
        if let Some(theirs) = rival_results.transpose()?.filter(|theirs| theirs != results) {
            (lead..results.len())
                .filter(|&row| theirs[row] != results[row])
                .for_each(|row| stats.differing.add(start + row as u64));
        }
        Ok(stats)
    }
}
