//! The runs of inputs whose result is a constant: NaNs, zeros and infinities, what is outside the function's
//! domain, and the tails in which it overflows, vanishes or saturates.

use std::collections::BTreeMap;

use anyhow::Result;
use mufu_numbers::Float;
use serde::{Deserialize, Serialize};

use super::RangeReduction;
use crate::design::circuit::float::{FloatPorts, FloatTruth, Tolerance};
use crate::netlist::{Netlist, Word};

/// A case of more inputs than this is kept without a trial.
const MOST_TRIED: u32 = 1 << 12;

/// Its inputs have one sign. All three are bits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Case {
    pub first: u32,
    pub last: u32,
    pub result: u32,
}

impl Case {
    pub fn suits(&self, ports: FloatPorts) -> bool {
        let (first, last) = (u64::from(self.first), u64::from(self.last));
        first <= last
            && last >> ports.input().bits() == 0
            && (first ^ last) & ports.input().sign_bit() == 0
            && u64::from(self.result) >> ports.output().bits() == 0
    }
}

#[derive(Clone, Default)]
pub(super) struct Cases {
    /// In the order of their inputs.
    pub list: Vec<Case>,
    /// For each sign that has inputs left, the least and the greatest of them in size.
    pub served: Vec<[u32; 2]>,
}

impl Cases {
    pub fn of(truth: &FloatTruth, tolerance: Tolerance) -> Result<Self> {
        let (mut cases, input, output) =
            (Self::default(), truth.ports.input(), truth.ports.output());
        for sign in [0, input.sign_bit() as u32] {
            let (top, nan) = (sign | input.infinity() as u32, output.round(f64::NAN) as u32);
            cases.insert(Case {
                first: top + 1,
                last: sign | (input.sign_bit() as u32 - 1),
                result: nan,
            });
            let tails = Tails { truth, tolerance, input, output };
            let Some(greatest) = tails.take(&mut cases, top, sign)? else { continue };
            let Some(least) = tails.take(&mut cases, sign, greatest)? else { continue };
            cases.served.push([least, greatest]);
        }
        Ok(cases)
    }

    /// It takes the place of what it overlaps.
    pub fn insert(&mut self, new: Case) {
        let rest = |old: &Case| {
            let below =
                (old.first < new.first).then(|| Case { last: old.last.min(new.first - 1), ..*old });
            let above =
                (old.last > new.last).then(|| Case { first: old.first.max(new.last + 1), ..*old });
            below.into_iter().chain(above)
        };
        self.list = self.list.iter().flat_map(rest).chain([new]).collect();
        self.list.sort_by_key(|case| case.first);
    }
}

struct Tails<'a> {
    truth: &'a FloatTruth,
    tolerance: Tolerance,
    input: Float,
    output: Float,
}

impl Tails<'_> {
    /// Adds the cases from `start` toward `end`, and gives the first input that is left, if one is.
    fn take(&self, cases: &mut Cases, start: u32, end: u32) -> Result<Option<u32>> {
        let result = self.truth.rounded(self.truth.at(start)?);
        let (size, sign) =
            (result & !self.output.sign_bit() as u32, result & self.output.sign_bit() as u32);
        // Next to an overflow or a flush, the interpolator's error could carry a result across.
        let neighbour = match size {
            0 if self.truth.ports.flush => Some(sign | 1 << self.output.fraction_bits),
            _ if self.output.value(size.into()).is_infinite() => Some(result - 1),
            _ => None,
        };
        let mut next = start;
        for (index, result) in [Some(result), neighbour].into_iter().flatten().enumerate() {
            let mut count = self.run(next, end, result)?;
            if count == 0 {
                break;
            }
            if index == 0 && count <= next.abs_diff(end) {
                count = self.cut_at_a_binade(next, end, count)?;
            }
            let last = step(next, end, count - 1);
            cases.insert(Case { first: next.min(last), last: next.max(last), result });
            if last == end {
                return Ok(None);
            }
            next = step(last, end, 1);
        }
        Ok(Some(next))
    }

    /// How many inputs from `start` toward `end` allow a result. Among f32s it goes by uneven strides of about
    /// a tenth of a binade, and then by halving.
    fn run(&self, start: u32, end: u32, result: u32) -> Result<u32> {
        let allows =
            |steps: u32| self.truth.allows(step(start, end, steps), result, self.tolerance);
        if !allows(0)? {
            return Ok(0);
        }
        let stride = if self.truth.is_listed() { 1 } else { 832_039 };
        let (mut near, mut far) = (0, start.abs_diff(end) + 1);
        while near + 1 < far {
            let probe = near.midpoint(far).min(near + stride);
            *(if allows(probe)? { &mut near } else { &mut far }) = probe;
        }
        Ok(near + 1)
    }

    /// A run that ends at a binade needs only the exponent compared. The table can take the rest of
    /// it if the function is well within the result's range there.
    fn cut_at_a_binade(&self, start: u32, end: u32, count: u32) -> Result<u32> {
        let (binade, last) = (1 << self.input.fraction_bits, step(start, end, count - 1));
        let border = if start < end {
            (last + 1) / binade * binade
        } else {
            last.next_multiple_of(binade) - 1
        };
        if (border > start) != (end > start) || border == start {
            return Ok(count);
        }
        let size = self.truth.at(border)?.abs();
        let greatest = self.output.value(self.output.infinity() - 1);
        let is_ordinary = (2.0 * self.output.min_normal()..greatest / 2.0).contains(&size);
        Ok(if is_ordinary { start.abs_diff(border) } else { count })
    }
}

fn step(start: u32, end: u32, steps: u32) -> u32 {
    if end > start { start + steps } else { start - steps }
}

impl RangeReduction {
    /// The same without the short cases that its datapath happens to get right. `wire` makes a circuit of one.
    pub fn pruned(
        &self,
        truth: &FloatTruth,
        tolerance: Tolerance,
        wire: impl Fn(&Self) -> Netlist,
    ) -> Result<Self> {
        let mut pruned = self.clone();
        for (index, case) in
            self.cases.iter().enumerate().rev().filter(|(_, c)| c.last - c.first < MOST_TRIED)
        {
            let (mut trial, inputs) = (pruned.clone(), Vec::from_iter(case.first..=case.last));
            trial.cases.remove(index);
            let mut is_needless = true;
            for (&input, result) in inputs.iter().zip(wire(&trial).evaluate(&inputs)) {
                let is_kept = truth.rounded(truth.ports.output().value(result.into())) == result;
                is_needless = is_needless && is_kept && truth.allows(input, result, tolerance)?;
            }
            if is_needless {
                pruned = trial;
            }
        }
        Ok(pruned)
    }
}

/// `result` for the input `x`, unless a case has that. The tests are in the first stage.
pub(super) fn wire(net: &mut Netlist, cases: &[Case], x: &Word, result: &Word) -> Word {
    net.part("find the cases", "The runs of inputs whose result is a constant.");
    let (size, size_bits) = (x.window(0, x.bits() - 1), result.bits() - 1);
    let signs = [net.not("is_positive", &x.top(1)), x.top(1)];
    let mut comparisons = BTreeMap::new();
    let mut at_least = |net: &mut Netlist, bound: u32| -> Word {
        let compare = || net.at_least(&format!("from_{bound:x}"), &size, bound.into());
        comparisons.entry(bound).or_insert_with(compare).clone()
    };

    // Cases that differ only in their signs share a test, and those of one result in size share a flag.
    let mut runs = BTreeMap::<_, [Option<bool>; 2]>::new();
    for case in cases {
        let (sign, mask) = (case.first >> size.bits(), (1 << size.bits()) - 1);
        let run = (case.result & ((1 << size_bits) - 1), case.first & mask, case.last & mask);
        runs.entry(run).or_default()[sign as usize] = Some(case.result >> size_bits == 1);
    }
    let (mut flags, mut negatives) = (BTreeMap::<u32, Vec<_>>::new(), vec![]);
    for ((constant, first, last), results) in runs {
        let (is_from, is_beyond) = (at_least(net, first), at_least(net, last + 1));
        let is_up_to = net.not("is_up_to", &is_beyond);
        let is_within = net.and("is_within", &is_from, &is_up_to);
        let mut of_signs = |wanted: [bool; 2]| match wanted {
            [true, true] => is_within.clone(),
            [false, false] => Word::constant(0, 1),
            [_, is_negative] => net.and("is_case", &is_within, &signs[usize::from(is_negative)]),
        };
        flags.entry(constant).or_default().extend(of_signs(results.map(|sign| sign.is_some())).0);
        negatives.extend(of_signs(results.map(|sign| sign == Some(true))).0);
    }
    if flags.is_empty() {
        return result.clone();
    }
    let mut flag = |name: String, bits| {
        let flag = net.any(&name, &Word(bits));
        net.register(&format!("{name}_1"), &flag)
    };
    let is_negative = flag("gives_negative".into(), negatives);
    let flags: Vec<_> = flags
        .into_iter()
        .map(|(constant, bits)| (constant, flag(format!("gives_{constant:x}"), bits)))
        .collect();

    net.part("apply the cases", "A case's constant takes the place of the result.");
    let is_any = net.any("has_case", &Word(flags.iter().map(|(_, flag)| flag.0[0]).collect()));
    let is_none = net.not("has_no_case", &is_any);
    let kept = net.and("kept", result, &is_none.repeated(result.bits()));
    let sign = is_negative.gating(1 << size_bits, result.bits());
    let constants =
        flags.iter().map(|(constant, flag)| flag.gating((*constant).into(), result.bits()));
    let constants = constants.fold(sign, |all, next| net.or("constants", &all, &next));
    net.or("result", &kept, &constants)
}
