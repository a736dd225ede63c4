//! The one sweep behind every figure: a domain, cut into pieces, each with its totals.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::domain::Domain;
use super::interval::Interval;
use super::stats::Stats;
use super::subject::{Scratch, Subject};
use crate::progress::Progress;

pub struct Piece {
    pub(super) inputs: Range<u64>,
    /// The first operand's values.
    pub span: Interval,
    pub stats: Stats,
}

pub struct Survey {
    pub domain: Domain,
    pub pieces: Vec<Piece>,
}

impl Piece {
    /// Measures each run of inputs, on all threads.
    pub(super) fn measure_all(
        subject: Subject,
        domain: &Domain,
        runs: Vec<Range<u64>>,
        progress: Progress,
    ) -> Result<Vec<Self>> {
        let new_scratch = || Scratch::new(subject.function);
        let piece = |scratch: &mut Scratch, inputs: Range<u64>| {
            let stats = subject.measure(domain, inputs.clone(), scratch)?;
            progress(inputs.end - inputs.start);
            Ok(Self { span: domain.span(&inputs), inputs, stats })
        };
        runs.into_par_iter().with_max_len(32).map_init(new_scratch, piece).collect()
    }
}

impl Survey {
    /// Sweeps a domain. No piece has one of the ranks `cuts` inside it.
    pub fn run(subject: Subject, domain: Domain, cuts: &[i64], progress: Progress) -> Result<Self> {
        let pieces = Piece::measure_all(subject, &domain, domain.pieces(cuts), progress)?;
        Ok(Self { domain, pieces })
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
