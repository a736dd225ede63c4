//! The smallest ROM that reaches an accuracy.
//!
//! For each of the fewest index bits that could do, find how narrow each coefficient can be while
//! the others are wide. Then try the widths from there up, smallest ROM first: on a sample of the
//! inputs, and on them all if the sample passes. The samples know nothing of the demands, so those
//! can only strike widths from the list.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use mufu_pages::{Axis, Chart, Mark};

use super::request::Fitted;
use super::search::{estimate, narrowest_c0};
use super::unit::{MAX_INDEX_BITS, MAX_ROW_BITS, MAX_WIDTH};
use super::{Request, TableDesign};
use crate::design::{Demands, Score};

/// How many bits each width may have beyond its least.
const SLACK: u32 = 4;
/// How many designs may pass on the sample and then fail, for each number of index bits.
const MAX_FAILURES: usize = 24;

pub struct Smallest {
    pub design: TableDesign,
    pub score: Score,
    target_bits: f64,
    /// For each number of index bits, the ROM bits and good bits of every estimate.
    trials: BTreeMap<u32, Vec<(f64, f64)>>,
}

/// `index_bits` fixes the number of rows, if it is given.
pub fn smallest(
    request: &Request,
    index_bits: Option<u32>,
    target_bits: f64,
    demands: &Demands,
) -> Result<Smallest> {
    let limit = libm::exp2(-target_bits);
    let fewest = request.input_bits.saturating_sub(MAX_ROW_BITS).clamp(1, MAX_INDEX_BITS);
    let most = MAX_INDEX_BITS.min(request.input_bits.saturating_sub(1)).max(fewest);
    let (mut best, mut trials) = (None::<(TableDesign, Score)>, BTreeMap::new());
    let mut last_failure = None;
    for bits in index_bits.map_or(fewest..=most, |bits| bits..=bits) {
        let fitted = match request.fit(bits) {
            Ok(fitted) => fitted,
            // Rows that are too long for the function; shorter ones may do.
            Err(error) => {
                last_failure = Some(error);
                continue;
            }
        };
        last_failure = None;
        ensure!(
            limit > fitted.ulp() / 2.0,
            "rounding to a {}-bit result alone leaves only {} good bits; raise --output-bits",
            request.output_bits,
            1.0 - libm::log2(fitted.ulp())
        );
        if fitted.fits.iter().any(|fit| fit.error >= limit) {
            continue;
        }
        let least_c0 = narrowest_c0(request.output_bits);
        let mut widths = Widths { fitted, limit, least_c0, estimates: BTreeMap::new() };
        let found =
            widths.smallest(best.as_ref().map_or(u64::MAX, |(_, score)| score.rom_bits), demands);
        let points = widths
            .estimates
            .values()
            .flatten()
            .map(|&(size, error)| (size as f64, -libm::log2(error)));
        trials.insert(bits, points.collect());
        match found {
            Some(found) => best = Some(found),
            None if best.is_some() => break,
            None => (),
        }
    }
    match (best, last_failure) {
        (Some((design, score)), _) => Ok(Smallest { design, score, target_bits, trials }),
        (None, Some(error)) => Err(error),
        (None, None) => bail!(
            "no table within the limits reaches {target_bits} good bits; ask for fewer, or raise --output-bits"
        ),
    }
}

/// The search among widths, for one number of rows.
struct Widths<'a> {
    fitted: Fitted<'a>,
    limit: f64,
    /// The narrowest c0 that may also be asked for by --widths.
    least_c0: u32,
    /// ROM bits and sampled error; `None` for widths that make no valid unit.
    estimates: BTreeMap<[u32; 3], Option<(u64, f64)>>,
}

impl Widths<'_> {
    /// The ROM's size, if these widths pass on the sample.
    fn passes(&mut self, widths: [u32; 3]) -> Option<u64> {
        let fitted = &self.fitted;
        let estimate = self.estimates.entry(widths).or_insert_with(|| {
            let unit = fitted.unit(widths, false).ok()?;
            let (error, rows) = estimate(&unit, &fitted.fits).ok()?;
            Some((unit.rom_bits(&rows), error))
        });
        estimate.filter(|&(_, error)| error <= self.limit).map(|(size, _)| size)
    }

    fn smallest(&mut self, size_to_beat: u64, demands: &Demands) -> Option<(TableDesign, Score)> {
        let target = -libm::log2(self.limit).floor() as i32;
        let (sizes, narrowest) = (self.fitted.sizes(), [self.least_c0, 1, 1]);
        let wide: [u32; 3] = std::array::from_fn(|i| {
            (sizes[i] + target + 4).clamp(narrowest[i] as i32, MAX_WIDTH as i32) as u32
        });
        self.passes(wide)?;
        let least: [u32; 3] = std::array::from_fn(|i| {
            let with = |width| std::array::from_fn(|j| if j == i { width } else { wide[j] });
            (narrowest[i]..wide[i])
                .rev()
                .take_while(|&width| self.passes(with(width)).is_some())
                .last()
                .unwrap_or(wide[i])
        });
        let range = |i: usize| least[i]..=least[i] + SLACK;
        let mut all: Vec<_> = range(0)
            .flat_map(|a| range(1).flat_map(move |b| range(2).map(move |c| [a, b, c])))
            .collect();
        all.sort_by_key(|widths| widths.iter().sum::<u32>());

        // Past the size to beat, go on while the samples give smaller tables, so that the plot has
        // the smallest of every number of rows.
        let rows = self.fitted.fits.len() as u64;
        let (mut best, mut size_to_beat) = (None, size_to_beat);
        let (mut failures, mut smallest_sampled) = (0, u64::MAX);
        for widths in all {
            let size_without_signs = rows * u64::from(widths.iter().sum::<u32>());
            if size_without_signs >= size_to_beat.max(smallest_sampled) || failures == MAX_FAILURES
            {
                break;
            }
            let size = self.passes(widths);
            smallest_sampled = smallest_sampled.min(size.unwrap_or(u64::MAX));
            if size.is_some_and(|size| size < size_to_beat) {
                let unit = self.fitted.unit(widths, demands.monotonic);
                let design =
                    unit.and_then(|unit| TableDesign::refine(unit, &self.fitted.fits, demands));
                match design.and_then(|design| Ok((design.score()?, design))) {
                    Ok((score, design))
                        if score.largest_error <= self.limit && score.rom_bits < size_to_beat =>
                    {
                        (size_to_beat, best) = (score.rom_bits, Some((design, score)));
                    }
                    _ => failures += 1,
                }
            }
        }
        best
    }
}

impl Smallest {
    /// Size against accuracy, for every table that was tried.
    pub fn chart(&self) -> Chart {
        let title = format!("ROM size against accuracy: {}", self.design.unit.name);
        let mut chart = Chart::new(
            title,
            Axis::linear("ROM size (bits)"),
            Axis::linear("good bits (−log2 of the largest error)"),
        );
        for (bits, trials) in &self.trials {
            let dots = trials.iter().map(|&(size, good)| (size, good, String::new())).collect();
            chart = chart.with(format!("{} rows, sampled", 1 << bits), Mark::Dots(dots));
        }
        let sizes = || self.trials.values().flatten().map(|trial| trial.0);
        let ends = [sizes().fold(f64::MAX, f64::min), sizes().fold(0.0, f64::max)];
        let chosen = (
            self.score.rom_bits as f64,
            self.score.good_bits,
            format!("{} bits", self.score.rom_bits),
        );
        chart
            .with("target", Mark::Guide(ends.map(|size| (size, self.target_bits)).into()))
            .with("chosen, on every input", Mark::Dots(vec![chosen]))
    }
}
