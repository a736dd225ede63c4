//! The rows for one datapath. A segment of keys gets a row if some coefficients keep every sum within
//! its bounds, and is halved if not.

use std::cell::Cell;
use std::ops::ControlFlow;

use super::bounds::Bounds;
use super::keys::Entry;
use crate::design::circuit::{Coefficient, Datapath, MAX_ROWS, Multiplier, Row};
use crate::netlist::ones;

/// How many of a row's offsets give the ranges of c1 and c2.
const PROBES: usize = 9;
/// How many values of a coefficient are tried; from a wider range, the roundest.
const TRIES: i64 = 16;
/// A sampled row is checked at 2^this offsets.
const SAMPLE_BITS: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Check {
    Sampled,
    Exact,
}

pub(super) struct Fitter<'a> {
    pub bounds: &'a Bounds<'a>,
    pub datapath: Datapath,
    check: Check,
    /// By the squarer's input.
    squares: Vec<u32>,
    /// How many sums were worked out. It limits a search as a clock would, but is the same on every run.
    pub work: Cell<u64>,
}

/// A row whose c0 may be anything from its own to `greatest_c0`.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub row: Row,
    pub greatest_c0: i64,
}

/// A segment of keys, as a row of one kind and stretch sees it: in groups that share an offset.
#[derive(Clone, Copy)]
struct Segment {
    first: u32,
    row: Row,
    /// A group has 2^this keys.
    level: u32,
}

/// A group's offset and square, and the least and greatest sum that it allows.
#[derive(Clone, Copy)]
struct Point {
    offset: u32,
    square: u32,
    low: i64,
    high: i64,
}

impl<'a> Fitter<'a> {
    pub fn new(bounds: &'a Bounds<'a>, datapath: Datapath, check: Check) -> Self {
        let squares = datapath.quadratic.map_or(Vec::new(), |(squarer, multiplier)| {
            (0..1 << squarer.input_bits)
                .map(|i| squarer.square(i, multiplier.operand_bits))
                .collect()
        });
        Self { bounds, datapath, check, work: Cell::new(squares.len() as u64), squares }
    }

    /// The widest rows that serve every key, or `None` if there are none, or too many.
    pub fn rows(&self) -> Option<Vec<Row>> {
        let (mut rows, mut first) = (Vec::<Row>::new(), 0_u64);
        while first >> self.bounds.key_bits == 0 {
            let widest = first.trailing_zeros().min(self.bounds.key_bits);
            let row = (0..=widest)
                .rev()
                .find_map(|width| self.first_row(first as u32, width, rows.last()))?;
            rows.push(row);
            first += 1 << row.width;
            if rows.len() > MAX_ROWS {
                return None;
            }
        }
        fill_free_fields(&mut rows);
        Some(rows)
    }

    /// The simplest row for a segment that can follow the row `before`.
    fn first_row(&self, first: u32, width: u32, before: Option<&Row>) -> Option<Row> {
        let straight_first = before.is_some_and(|row| row.straight);
        let found = self.choices(
            first,
            width,
            straight_first,
            false,
            &mut |Choice { row, greatest_c0 }| {
                if !self.bounds.entrant.goal.monotonic {
                    return ControlFlow::Break(Row { c0: roundest(row.c0, greatest_c0), ..row });
                }
                let mut rows = middle_out(row.c0, greatest_c0).map(|c0| Row { c0, ..row });
                let found = rows.find(|row| self.is_monotonic(first, row, before));
                found.map_or(ControlFlow::Continue(()), ControlFlow::Break)
            },
        );
        found.break_value()
    }

    /// Offers the rows that fit a segment, flat ones first, until `take` breaks off. With
    /// `every_stretch`, those whose offset spans more than the segment come too.
    pub fn choices<T>(
        &self,
        first: u32,
        width: u32,
        straight_first: bool,
        every_stretch: bool,
        take: &mut impl FnMut(Choice) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let mut kinds = [straight_first, !straight_first].map(Some);
        for kind in &mut kinds {
            *kind = kind.filter(|&kind| self.bounds.kinds().any(|there| there == kind));
        }
        let rows = || {
            kinds.into_iter().flatten().map(|straight| Row { width, straight, ..Row::default() })
        };
        for row in rows() {
            self.offer(Segment { first, row, level: width }, take)?;
        }
        let (least, greatest) =
            (width.saturating_sub(self.datapath.least_span), self.datapath.greatest_stretch);
        let stretches = least..=if every_stretch { greatest } else { greatest.min(least) };
        for (stretch, row) in stretches.flat_map(|stretch| rows().map(move |row| (stretch, row))) {
            let level =
                (self.datapath.least_span + stretch).saturating_sub(self.datapath.offset_bits());
            if level < width {
                self.offer_sloped(Segment { first, row: Row { stretch, ..row }, level }, take)?;
            }
        }
        ControlFlow::Continue(())
    }

    fn offer_sloped<T>(
        &self,
        segment: Segment,
        take: &mut impl FnMut(Choice) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let Some(linear) = self.datapath.linear else { return ControlFlow::Continue(()) };
        let last = (1 << (segment.row.width - segment.level)) - 1;
        let probes: [_; PROBES] =
            std::array::from_fn(|i| self.point(&segment, (last * i / (PROBES - 1)) as u32));
        if probes.iter().any(|probe| probe.low > probe.high) {
            return ControlFlow::Continue(());
        }
        let quadratic = self.datapath.quadratic.map(|(_, multiplier)| multiplier);
        let curvatures = quadratic.map_or((0.0, 0.0), |multiplier| {
            curvatures(&probes, slack(&linear) + slack(&multiplier))
        });
        for c2 in coefficients(curvatures, &quadratic.unwrap_or(linear)) {
            let curve = |probe: &Point| {
                quadratic.map_or(0, |multiplier| multiplier.product(c2, probe.square))
            };
            let rest =
                probes.map(|p| Point { low: p.low - curve(&p), high: p.high - curve(&p), ..p });
            self.work.set(self.work.get() + PROBES as u64);
            for c1 in coefficients(slopes(&rest, slack(&linear)), &linear) {
                let row = Row { c1, c2, ..segment.row };
                if !row.is_flat() {
                    self.offer(Segment { row, ..segment }, take)?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Offers the segment's row, if some c0 completes it.
    fn offer<T>(
        &self,
        segment: Segment,
        take: &mut impl FnMut(Choice) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let (group_bits, shift) = (segment.row.width - segment.level, self.datapath.c0_shift);
        let checked =
            if self.check == Check::Exact { group_bits } else { group_bits.min(SAMPLE_BITS) };
        let last = (1 << group_bits) - 1;
        // A golden stride reaches every group, and spreads the first few, where most rows fail.
        let stride = (f64::from(last) * 0.618) as u32 | 1;
        let (mut least, mut greatest) = (i64::MIN, i64::MAX);
        for i in 0..=1_u32 << checked {
            let point = self
                .point(&segment, if i == 0 { last } else { (i - 1).wrapping_mul(stride) & last });
            let products = self.products(&segment.row, point.offset, point.square);
            least = least.max(-((products - point.low) >> shift));
            greatest = greatest.min((point.high - products) >> shift);
            if least > greatest {
                return ControlFlow::Continue(());
            }
        }
        take(Choice { row: Row { c0: least, ..segment.row }, greatest_c0: greatest })
    }

    #[inline]
    fn point(&self, segment: &Segment, group: u32) -> Point {
        let first = segment.first + group.unbounded_shl(segment.level);
        let [low, high] =
            self.bounds.of(segment.row.straight, first, segment.level, self.check == Check::Exact);
        let (offset, square) = self.operands(first, segment.row.stretch);
        let guard_bits = self.datapath.guard_bits;
        Point { offset, square, low: low << guard_bits, high: ((high + 1) << guard_bits) - 1 }
    }

    #[inline]
    fn operands(&self, key: u32, stretch: u32) -> (u32, u32) {
        let offset = self.datapath.offset(key, stretch);
        let distance = self
            .datapath
            .quadratic
            .map(|(squarer, _)| squarer.distance(offset, self.datapath.offset_bits()));
        (offset, distance.map_or(0, |distance| self.squares[distance as usize]))
    }

    #[inline]
    fn products(&self, row: &Row, offset: u32, square: u32) -> i64 {
        self.work.set(self.work.get() + 1);
        let linear = self.datapath.linear.map_or(0, |linear| linear.product(row.c1, offset));
        linear
            + self
                .datapath
                .quadratic
                .map_or(0, |(_, multiplier)| multiplier.product(row.c2, square))
    }

    pub fn entry(&self, row: &Row, key: u32) -> Entry {
        let (offset, square) = self.operands(key, row.stretch);
        let sum = (row.c0 << self.datapath.c0_shift) + self.products(row, offset, square);
        (sum >> self.datapath.guard_bits, row.straight)
    }

    /// Whether no result moves against the function in a row, nor on the step into it.
    pub fn is_monotonic(&self, first: u32, row: &Row, before: Option<&Row>) -> bool {
        let mut last = self.entry(row, first);
        if before.is_some_and(|before| {
            self.bounds.entrant.reverses(first, [self.entry(before, first - 1), last])
        }) {
            return false;
        }
        let span = self.datapath.least_span + row.stretch;
        let group = 1_u64
            << if row.is_flat() {
                row.width
            } else {
                span.saturating_sub(self.datapath.offset_bits())
            };
        // Within a group only the line moves, and it moves alike in each, so a sample has one of those steps.
        let stride = if row.straight && self.check == Check::Exact { 1 } else { group as usize };
        (first..=first + ones(row.width) as u32).step_by(stride).skip(1).all(|key| {
            let entry =
                if u64::from(key).is_multiple_of(group) { self.entry(row, key) } else { last };
            let entries = [std::mem::replace(&mut last, entry), entry];
            (entries[0] == entry && !row.straight) || !self.bounds.entrant.reverses(key, entries)
        })
    }
}

/// A zero coefficient has no sign, and a flat row no stretch. Those of a neighbour cost least.
fn fill_free_fields(rows: &mut [Row]) {
    let first = |has: fn(&Row) -> bool| rows.iter().copied().find(has).unwrap_or_default();
    let mut c1_falls = first(|row| row.c1.size > 0).c1.falls;
    let mut c2_falls = first(|row| row.c2.size > 0).c2.falls;
    let mut stretch = first(|row| !row.is_flat()).stretch;
    for row in rows {
        c1_falls = if row.c1.size > 0 { row.c1.falls } else { c1_falls };
        c2_falls = if row.c2.size > 0 { row.c2.falls } else { c2_falls };
        stretch = if row.is_flat() { stretch } else { row.stretch };
        (row.c1.falls, row.c2.falls, row.stretch) = (c1_falls, c2_falls, stretch);
    }
}

/// About how far the dropped partial products can bend a product, in units of the sum.
fn slack(multiplier: &Multiplier) -> f64 {
    f64::from(multiplier.operand_bits.saturating_sub(multiplier.shift + 1)) / 2.0
}

/// The range of the square's factor. A line has no part in how far a point lies below the chord of
/// the first and the last, so each bounds that factor alone.
fn curvatures(probes: &[Point; PROBES], slack: f64) -> (f64, f64) {
    let (first, last) = (&probes[0], &probes[PROBES - 1]);
    probes.iter().fold((f64::MIN, f64::MAX), |(least, greatest), probe| {
        let share = f64::from(probe.offset - first.offset) / f64::from(last.offset - first.offset);
        let chord = |a: i64, b: i64| a as f64 + (b - a) as f64 * share;
        let sag = chord(first.square.into(), last.square.into()) - f64::from(probe.square);
        if sag < 1.0 {
            return (least, greatest);
        }
        let low = chord(first.low, last.low) - probe.high as f64 - slack / 2.0;
        let high = chord(first.high, last.high) - probe.low as f64 + slack / 2.0;
        (least.max(low / sag), greatest.min(high / sag))
    })
}

/// The range of the offset's factor: that of the lines through every two probes.
fn slopes(probes: &[Point; PROBES], slack: f64) -> (f64, f64) {
    let (mut least, mut greatest) = (f64::MIN, f64::MAX);
    for (i, a) in probes.iter().enumerate() {
        for b in probes[i + 1..].iter().filter(|b| b.offset > a.offset) {
            let run = f64::from(b.offset - a.offset);
            least = least.max(((b.low - a.high) as f64 - slack) / run);
            greatest = greatest.min(((b.high - a.low) as f64 + slack) / run);
        }
    }
    (least, greatest)
}

/// The coefficients to try for a range of factors.
fn coefficients(
    (least, greatest): (f64, f64),
    multiplier: &Multiplier,
) -> impl Iterator<Item = Coefficient> + use<> {
    let limit = (1_i64 << multiplier.coefficient_bits) - 1;
    let least = ((least / multiplier.unit()).ceil() as i64).clamp(-limit, limit + 1);
    let greatest = ((greatest / multiplier.unit()).floor() as i64).clamp(-limit - 1, limit);
    middle_out(least, greatest).map(|c| Coefficient { falls: c < 0, size: c.unsigned_abs() as u32 })
}

/// At most [`TRIES`] round numbers in a range: the roundest, and then the others from the middle out.
fn middle_out(least: i64, greatest: i64) -> impl Iterator<Item = i64> {
    let step = (((greatest - least).max(0) / TRIES + 1) as u64).next_power_of_two() as i64;
    let (low, high) = (-(-least).div_euclid(step), greatest.div_euclid(step));
    let best = (low <= high).then(|| roundest(low, high));
    let outward = (0..=high - low)
        .map(move |n| (low + high).div_euclid(2) + if n % 2 == 0 { -n / 2 } else { n / 2 + 1 });
    best.into_iter().chain(outward.filter(move |&c| Some(c) != best)).map(move |c| c * step)
}

/// The number in a range that ends in the most zero bits.
fn roundest(least: i64, greatest: i64) -> i64 {
    if least <= 0 && 0 <= greatest {
        return 0;
    }
    let differing = ((least - 1) ^ greatest).ilog2();
    greatest >> differing << differing
}
