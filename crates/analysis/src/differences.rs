//! A summary of where observed results differ from the model's.

use std::fmt;

use mufu_function::Function;
use mufu_numbers::{Float, Shown, Spread, Type, grouped};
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
    pub result: String,
    pub model: Shown,
    pub observed: Shown,
}

/// The differences between two sets of results. "Equal" means the same bits, or two NaNs
/// where the function takes those as equal.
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
    pub(crate) fn add(
        &mut self,
        function: &Function,
        index: u64,
        operands: &[u64],
        model: &[u64],
        observed: &[u64],
    ) {
        let mut differs = false;
        for (result, port) in function.results.iter().enumerate() {
            let pair = [model, observed].map(|bits| function.compared(result, bits[result]));
            if pair[0] == pair[1] {
                continue;
            }
            differs = true;
            self.add_distance(port.ty, pair);
            if self.first.get(FIRST_CASES - 1).is_none_or(|last| index < last.index) {
                let [model, observed] =
                    [model, observed].map(|x| Shown { ty: port.ty, bits: x[result] });
                let (operands, result) = (function.shown(operands), port.name.clone());
                self.keep([Case { index, operands, result, model, observed }]);
            }
        }
        self.count += u64::from(differs);
    }

    fn add_distance(&mut self, ty: Type, pair: [u64; 2]) {
        let lanes = (0..ty.lanes()).map(|lane| pair.map(|bits| ty.lane(bits, lane)));
        for [ours, theirs] in lanes.filter(|[a, b]| a != b) {
            match distance(ty, ours, theirs) {
                Some(ulps) => self.ulps.add(ulps, 1),
                None => self.with_nan += 1,
            }
        }
    }

    /// Adds an element of an array that differs. They must come in order.
    pub(crate) fn add_element(&mut self, array: &str, index: u64, ty: Type, pair: [u64; 2]) {
        self.count += 1;
        self.add_distance(ty, pair);
        if self.first.len() < FIRST_CASES {
            let [model, observed] = pair.map(|bits| Shown { ty, bits });
            self.first.push(Case {
                index,
                operands: Vec::new(),
                result: array.into(),
                model,
                observed,
            });
        }
    }

    #[must_use]
    pub(crate) fn merge(mut self, other: Self) -> Self {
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

/// How many values lie from one lane's bits up to another's; `None` if one is NaN.
fn distance(ty: Type, from: u64, to: u64) -> Option<i64> {
    let (float, from, to) = match ty.float() {
        None => return Some((ty.integer(to) - ty.integer(from)).clamp(-1 << 62, 1 << 62) as i64),
        Some(_) if ty == Type::F64High => (Float::F64_HIGH, from >> 32, to >> 32),
        Some(float) => (float, from, to),
    };
    let comparable = !float.is_nan(from) && !float.is_nan(to);
    comparable.then(|| float.steps(to).saturating_sub(float.steps(from)))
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
