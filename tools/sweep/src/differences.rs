//! A summary of where observed results differ from the model's.

use std::fmt;

use mufu::Operation;
use mufu_numbers::{FormatExt, Shown, Spread, grouped};
use serde::Serialize;

/// How many cases are kept.
const FIRST_CASES: usize = 8;

/// One result that differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Case {
    /// The input of a sweep, or the position in a file, from 0.
    pub index: u64,
    pub operands: Vec<Shown>,
    /// The name of the result.
    pub result: &'static str,
    pub model: Shown,
    pub observed: Shown,
}

/// The differences between two sets of results. "Equal" means the same bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Differences {
    /// The number of inputs with a result that differs.
    pub count: u64,
    /// Observed less model, for each value that differs. 0 is a zero of the other sign, or an f64
    /// that differs only in its low word.
    pub ulps: Spread,
    /// The values that differ where at least one side is NaN.
    pub with_nan: u64,
    /// The cases with the lowest indices.
    pub first: Vec<Case>,
}

impl Differences {
    /// Adds one input, given as elements' bits, if any of its results differs.
    pub fn add(
        &mut self,
        op: &Operation,
        index: u64,
        operands: &[u64],
        model: &[u64],
        observed: &[u64],
    ) {
        let (format, float) = (op.format, op.format.word_float());
        let shown = |bits| Shown { format, bits };
        self.count += u64::from(model != observed);
        for ((&model, &observed), result) in model.iter().zip(observed).zip(op.results) {
            let lanes = (0..format.lanes()).map(|i| [model, observed].map(|x| format.lane(x, i)));
            for pair in lanes.filter(|[a, b]| a != b) {
                match pair.map(|bits| u64::from(format.word(bits))) {
                    [a, b] if float.is_nan(a) || float.is_nan(b) => self.with_nan += 1,
                    [a, b] => self.ulps.add(float.steps(b) - float.steps(a), 1),
                }
            }
            let early = self.first.get(FIRST_CASES - 1).is_none_or(|last| index < last.index);
            if model != observed && early {
                let operands = operands.iter().copied().map(shown).collect();
                let (model, observed) = (shown(model), shown(observed));
                self.keep([Case { index, operands, result, model, observed }]);
            }
        }
    }

    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.count += other.count;
        self.with_nan += other.with_nan;
        self.ulps.merge(&other.ulps);
        self.keep(other.first);
        self
    }

    fn keep(&mut self, cases: impl IntoIterator<Item = Case>) {
        self.first.extend(cases);
        self.first.sort_by_key(|case| case.index);
        self.first.truncate(FIRST_CASES);
    }

    /// The spread, in words.
    pub fn spread_text(&self) -> String {
        let nans = (self.with_nan > 0).then(|| format!("{} with a NaN", grouped(self.with_nan)));
        let ulps = Some(self.ulps.to_string()).filter(|text| !text.is_empty());
        ulps.into_iter().chain(nans).collect::<Vec<_>>().join("; ")
    }
}

impl Case {
    /// The operands' bits, as a command takes them.
    pub fn operands_text(&self) -> String {
        self.operands.iter().map(|operand| operand.hex()).collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { result, model, observed, .. } = self;
        write!(f, "{}: {result} is {observed}, the model gives {model}", self.operands_text())
    }
}
