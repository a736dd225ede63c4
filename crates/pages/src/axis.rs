//! An axis: its scale, its extent and its ticks.

use mufu_numbers::significant;

/// The width that a level axis has for each tick.
const LETTERS_FOR_A_TICK: f64 = 11.0;

pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    scale: Scale,
}

enum Scale {
    Linear,
    Log(f64),
    /// A name for each of 0, 1, 2 and so on.
    Named(Vec<String>),
}

/// An axis that has been fitted to its data. Positions are after any logarithm.
pub(crate) struct Extent {
    pub from: f64,
    pub to: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), scale: Scale::Linear }
    }

    /// Logarithmic, with ticks at powers of two.
    pub fn log2(label: impl Into<String>) -> Self {
        Self { label: label.into(), scale: Scale::Log(2.0) }
    }

    /// Logarithmic, with ticks at powers of ten.
    pub fn log10(label: impl Into<String>) -> Self {
        Self { label: label.into(), scale: Scale::Log(10.0) }
    }

    /// Categories at 0, 1, 2 and so on.
    pub fn named(label: impl Into<String>, names: Vec<String>) -> Self {
        Self { label: label.into(), scale: Scale::Named(names) }
    }

    pub(crate) fn is_named(&self) -> bool {
        matches!(self.scale, Scale::Named(_))
    }

    /// Not finite for a value that the axis cannot show.
    pub(crate) fn position(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Log(base) => value.log(base),
            // The span between two such values must not overflow.
            Scale::Linear if value.abs() > f64::MAX / 4.0 => f64::NAN,
            _ => value,
        }
    }

    /// An extent that holds every value, so that no outlier is hidden, with room for about
    /// `ticks` labels. An upright axis has room for every name.
    pub(crate) fn fit(
        &self,
        values: impl Iterator<Item = f64>,
        ticks: f64,
        is_upright: bool,
    ) -> Extent {
        let positions = values.map(|value| self.position(value)).filter(|p| p.is_finite());
        let (low, high) = positions.fold((f64::NAN, f64::NAN), |(a, b), p| (a.min(p), b.max(p)));
        let (low, high) = if low.is_nan() { (0.0, 1.0) } else { (low, high) };
        let margin = match self.scale {
            Scale::Linear if high > low => 0.04 * (high - low),
            Scale::Named(_) => 0.6,
            Scale::Linear if low != 0.0 => 0.1 * low.abs(),
            _ => (0.04 * (high - low)).max(0.1),
        };
        let (mut from, mut to) = (low - margin, high + margin);
        // A decade has ticks at 1, 2 and 5, so half of one is enough to show two.
        let has_ticks = matches!(self.scale, Scale::Log(10.0)) && to - from > 0.7;
        if matches!(self.scale, Scale::Log(_)) && to.floor() <= from.ceil() && !has_ticks {
            (from, to) = (from.floor(), to.ceil());
        }

        let rough = (to - from) / ticks;
        let decade = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|m| m * decade).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * decade);
        let every = |step: f64| {
            ((from / step).ceil() as i64..=(to / step).floor() as i64).map(move |i| i as f64 * step)
        };
        let ticks = match &self.scale {
            Scale::Linear => every(step).map(|at| (at, number(at))).collect(),
            Scale::Log(10.0) if to - from < 2.5 => every(1.0)
                .chain([from.floor()].into_iter().filter(|&at| at < from))
                .flat_map(|at| {
                    [1.0, 2.0, 5.0].map(|m: f64| (at + m.log10(), number(m * 10_f64.powf(at))))
                })
                .filter(|(at, _)| (from..=to).contains(at))
                .collect(),
            Scale::Log(base) => every(step.max(1.0)).map(|at| (at, power(*base, at))).collect(),
            Scale::Named(names) => {
                let longest = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
                let room = ticks * LETTERS_FOR_A_TICK / (longest + 2) as f64;
                let stride = if is_upright {
                    1
                } else {
                    (names.len() as f64 / room).ceil().max(1.0) as usize
                };
                // Zero, where there is one, is among the names that are shown.
                let zero = names.iter().position(|name| name == "0").unwrap_or(0);
                names
                    .iter()
                    .enumerate()
                    .skip(zero % stride)
                    .step_by(stride)
                    .map(|(i, name)| (i as f64, name.clone()))
                    .collect()
            }
        };
        Extent { from, to, ticks }
    }
}

fn power(base: f64, exponent: f64) -> String {
    let raised =
        |c: char| c.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize)).unwrap_or('⁻');
    format!("{base}{}", (exponent as i64).to_string().chars().map(raised).collect::<String>())
}

/// A tick's value, without the noise of its arithmetic, and short enough to fit beside the plot.
fn number(value: f64) -> String {
    let text = significant(value, 12);
    text.parse::<f64>()
        .ok()
        .filter(|value| value.abs() >= 1e6)
        .map_or(text, |value| format!("{value:e}"))
}
