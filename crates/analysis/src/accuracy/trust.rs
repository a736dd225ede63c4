//! How far from a function's centre its error stays within a limit.

use anyhow::Result;
use mufu::Meaning;
use serde::Serialize;

use super::domain::{Domain, Interval};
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

/// The widest range about the centre, within a survey of one operand, in which every result is
/// defined and within `limit`.
pub fn trust(subject: Subject, survey: &Survey, metric: Metric, limit: f64) -> Result<Trust> {
    use Meaning::*;
    let whole = survey.domain.0[0];
    let centre = match subject.meaning {
        Log | Log2 | Log10 | Reciprocal | ReciprocalSqrt | Sqrt => 1.0,
        _ => 0.0,
    };
    let rank = Interval::nearest(whole.format, centre, centre).first.clamp(whole.first, whole.last);
    let search = Search { subject, metric, limit };
    let above = search.first_failure(survey, Interval { first: rank, ..whole }, true)?;
    let below = search.first_failure(survey, Interval { last: rank, ..whole }, false)?;
    let range = (above != Some(rank)).then(|| Interval {
        first: below.map_or(whole.first, |rank| rank + 1),
        last: above.map_or(whole.last, |rank| rank - 1),
        ..whole
    });
    Ok(Trust { metric, limit, centre: Interval { first: rank, ..whole }.ends()[0], range })
}

struct Search<'a> {
    subject: Subject<'a>,
    metric: Metric,
    limit: f64,
}

impl Search<'_> {
    fn fails(&self, stats: &Stats) -> bool {
        stats.peak(self.metric).error > self.limit || stats.undefined > 0 || stats.lost.count > 0
    }

    /// The rank of the first input in `side` that fails, going up or down.
    fn first_failure(&self, survey: &Survey, side: Interval, upward: bool) -> Result<Option<i64>> {
        let mut suspects: Vec<&Piece> =
            survey.pieces.iter().filter(|piece| self.fails(&piece.stats)).collect();
        if !upward {
            suspects.reverse();
        }
        for piece in suspects {
            let Some(part) = piece.span.intersect(side) else { continue };
            if piece.span.count() == 1 {
                return Ok(Some(part.first));
            }
            let step = part.count().div_ceil(FAN_OUT) as usize;
            let cuts: Vec<_> = (part.first..=part.last).step_by(step).collect();
            let finer = Survey::run(self.subject, Domain(vec![part]), &cuts, &|_| ())?;
            if let Some(rank) = self.first_failure(&finer, part, upward)? {
                return Ok(Some(rank));
            }
        }
        Ok(None)
    }
}
