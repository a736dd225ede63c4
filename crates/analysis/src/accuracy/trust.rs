//! How far from a function's centre its error stays within a limit.

use std::ops::Range;

use anyhow::{Result, ensure};
use mufu::Meaning;
use mufu_numbers::{decimal, significant};
use serde::Serialize;

use super::domain::Domain;
use super::interval::Interval;
use super::stats::{Metric, Stats};
use super::subject::Subject;
use super::survey::{Piece, Survey};

/// Into how many parts the first piece that fails is cut, again and again.
const FAN_OUT: u64 = 512;

#[derive(Clone, Debug, Serialize)]
pub struct Trust {
    pub metric: Metric,
    pub limit: f64,
    /// Where the range was grown from: 0 or 1, or the nearest input that was surveyed.
    pub centre: f64,
    /// `None` if the error at the centre is already too large.
    pub range: Option<Interval>,
}

impl Trust {
    /// # Errors
    /// If no range can be found in such a domain.
    pub fn check(domain: &Domain) -> Result<()> {
        ensure!(
            domain.ranges.len() == 1,
            "--max-abs, --max-rel and --max-ulp need an operation with one operand"
        );
        Ok(())
    }

    /// The question and its answer, in words.
    pub fn line(&self) -> (String, String) {
        let metric = format!("{:?}", self.metric).to_lowercase();
        let answer = match self.range {
            Some(range) => format!("on {range}"),
            None => format!("not even at the centre, x = {}", decimal(self.centre)),
        };
        (format!("{metric} within {}", significant(self.limit, 4)), answer)
    }
}

/// The widest range about the centre, within a survey of one operand, in which every result that
/// was tried is defined and within `limit`.
pub fn trust(subject: Subject, survey: &Survey, metric: Metric, limit: f64) -> Result<Trust> {
    let (domain, inputs) = (&survey.domain, survey.domain.inputs());
    Trust::check(domain)?;
    let is_root = subject.reference.formula().meaning() == Some(Meaning::Sqrt);
    let centre =
        if is_root || !subject.reference.at(&[0.0])?.value.is_finite() { 1.0 } else { 0.0 };
    let index =
        domain.index(Interval::nearest(domain.range().ty, centre, centre).first).min(inputs - 1);
    let search = Search { subject, domain, metric, limit };
    let above = search.first_failure(&survey.pieces, index..inputs, true)?;
    let below = search.first_failure(&survey.pieces, 0..index + 1, false)?;
    let good = below.map_or(0, |index| index + 1)..above.unwrap_or(inputs);
    let range = (above != Some(index)).then(|| domain.span(&good));
    Ok(Trust { metric, limit, centre: domain.range().value(domain.rank(0, index)), range })
}

struct Search<'a> {
    subject: Subject<'a>,
    domain: &'a Domain,
    metric: Metric,
    limit: f64,
}

impl Search<'_> {
    fn fails(&self, stats: &Stats) -> bool {
        stats.peak(self.metric).error > self.limit || stats.undefined > 0 || stats.lost.count > 0
    }

    /// The index of the first input in `side` that fails, going up or down.
    fn first_failure(
        &self,
        pieces: &[Piece],
        side: Range<u64>,
        upward: bool,
    ) -> Result<Option<u64>> {
        let mut suspects: Vec<_> = pieces.iter().filter(|piece| self.fails(&piece.stats)).collect();
        if !upward {
            suspects.reverse();
        }
        for Piece { inputs, .. } in suspects {
            let part = inputs.start.max(side.start)..inputs.end.min(side.end);
            if part.is_empty() {
                continue;
            }
            if inputs.end - inputs.start == 1 {
                return Ok(Some(part.start));
            }
            let step = (part.end - part.start).div_ceil(FAN_OUT);
            let runs =
                part.clone().step_by(step as usize).map(|start| start..part.end.min(start + step));
            let finer = Piece::measure_all(self.subject, self.domain, runs.collect(), &|_| ())?;
            if let Some(index) = self.first_failure(&finer, part, upward)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
