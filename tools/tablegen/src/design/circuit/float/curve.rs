//! A function in polynomial pieces, so that a search can have any of millions of true values at once.

use std::sync::atomic::{AtomicUsize, Ordering};

use mufu_formula::Polynomial;
use rayon::prelude::*;

use crate::expression::{Expression, is_negligible};

/// The least share of a span that a piece has.
const NARROWEST: f64 = 1.0 / 1024.0;
/// With more rough pieces than this, a function swings too fast for any table.
const MOST_ROUGH: usize = 4096;

pub(crate) struct Curve {
    function: Expression,
    spans: Vec<Span>,
}

struct Span {
    from: f64,
    length: f64,
    /// Each with the share of the span at which it starts.
    pieces: Vec<(f64, Piece)>,
}

enum Piece {
    Smooth(Polynomial),
    /// So small that only its sign matters.
    Negligible(f64),
    /// It has a zero, a pole or a jump, and each of its values is worked out alone.
    Rough,
}

impl Curve {
    /// For some spans, each from one argument to another. One that is not finite gets no pieces.
    pub fn new(function: &Expression, spans: &[(f64, f64)]) -> Option<Self> {
        let rough = AtomicUsize::new(0);
        let span = |&(from, to): &(f64, f64)| {
            let mut span = Span { from, length: to - from, pieces: Vec::new() };
            let mut left = Vec::from_iter(span.length.is_finite().then_some((0.0, 1.0)));
            while let Some((start, end)) = left.pop() {
                match span.fit(function, start, end) {
                    Piece::Rough if end - start > NARROWEST => {
                        left.extend([(start.midpoint(end), end), (start, start.midpoint(end))]);
                    }
                    Piece::Rough if rough.fetch_add(1, Ordering::Relaxed) >= MOST_ROUGH => {
                        return None;
                    }
                    piece => span.pieces.push((start, piece)),
                }
            }
            Some(span)
        };
        let spans = spans.par_iter().map(span).collect::<Option<_>>()?;
        Some(Self { function: function.clone(), spans })
    }

    /// The argument at a share of a span, and the function there. The share may be just outside [0, 1].
    #[inline]
    pub fn at(&self, span: usize, share: f64) -> (f64, f64) {
        let Span { from, length, pieces } = &self.spans[span];
        let (x, next) = (from + length * share, pieces.partition_point(|piece| piece.0 <= share));
        let value = match pieces.get(next.saturating_sub(1)) {
            Some((_, Piece::Smooth(polynomial))) => polynomial.at(x),
            Some(&(_, Piece::Negligible(value))) => value,
            _ => self.function.at(x).map_or(f64::NAN, |value| self.function.with_sign(x, value)),
        };
        (x, value)
    }
}

impl Span {
    fn fit(&self, function: &Expression, start: f64, end: f64) -> Piece {
        let ends = [start, end].map(|share| self.from + self.length * share);
        let Ok(Some(polynomial)) = function.reference().polynomial(ends[0], ends[1]) else {
            return Piece::Rough;
        };
        match ends.map(|x| function.with_sign(x, polynomial.at(x))) {
            [a, b] if !is_negligible(a) || !is_negligible(b) => Piece::Smooth(polynomial),
            [a, b] if a.signum() == b.signum() => Piece::Negligible(a),
            _ => Piece::Rough,
        }
    }
}
