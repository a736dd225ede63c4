//! Range reduction. A float is split into a *position* in one small table, and what is needed to make
//! the result of the table's *value*. The inputs that need no table are [cases](cases).
//!
//! Each kind of split has a file, which recognises its functions by their values, plans what the table
//! must hold, and builds the logic around it.

mod band;
mod cases;
mod exponential;
mod logarithm;
mod periodic;
mod planner;
mod power;
mod saturating;
mod wiring;

use anyhow::{Result, ensure};
use cases::Case;
use exponential::Exponential;
use logarithm::Logarithm;
use periodic::Periodic;
pub(super) use planner::{Plan, Planner};
use power::Power;
use saturating::Saturating;
use serde::{Deserialize, Serialize};
use wiring::{Interpolator, Reduced, Wiring};

use super::float::FloatPorts;
use crate::netlist::{Netlist, Word};

const MAX_POSITION_BITS: u32 = 31;
const MAX_VALUE_BITS: u32 = 32;
const MAX_CASES: usize = 256;
/// No place of a bit is farther from the point.
const FARTHEST_BIT: i32 = 400;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RangeReduction {
    #[serde(flatten)]
    split: Split,
    pub position_bits: u32,
    pub value_bits: u32,
    /// Whether the result is negative for a positive input, and for a negative one, unless the split flips it.
    negative: [bool; 2],
    /// The least and the greatest exponent field of the inputs that no case has.
    fields: [u32; 2],
    /// Some of their results lie below the least normal number.
    underflows: bool,
    cases: Vec<Case>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(tag = "split", rename_all = "snake_case")]
enum Split {
    Power(Power),
    Exponential(Exponential),
    Logarithm(Logarithm),
    Periodic(Periodic),
    Saturating(Saturating),
}

trait Splitting {
    /// Whether its logic can be built, with these widths around it.
    fn is_valid(&self, range: &RangeReduction, ports: FloatPorts) -> bool;

    /// Its logic before the interpolator is in the first stage, and the rest in the second.
    fn wire(&self, wiring: &mut Wiring, interpolator: Interpolator) -> Reduced;

    fn in_words(&self) -> String;
}

impl RangeReduction {
    fn splitting(&self) -> &dyn Splitting {
        match &self.split {
            Split::Power(split) => split,
            Split::Exponential(split) => split,
            Split::Logarithm(split) => split,
            Split::Periodic(split) => split,
            Split::Saturating(split) => split,
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.split) == std::mem::discriminant(&other.split)
    }

    pub fn in_words(&self) -> String {
        format!("{}; {} bits of position", self.splitting().in_words(), self.position_bits)
    }

    /// The result for the input `x`, in the second stage.
    pub fn wire(
        &self,
        net: &mut Netlist,
        ports: FloatPorts,
        x: &Word,
        interpolator: Interpolator,
    ) -> Word {
        let mut wiring = Wiring { net, x, ports, range: self };
        let reduced = self.splitting().wire(&mut wiring, interpolator);
        let result = wiring.signed(&reduced);
        cases::wire(wiring.net, &self.cases, x, &result)
    }

    /// The inputs on both sides of each case's ends.
    pub fn borders(&self) -> impl Iterator<Item = u32> {
        let around = |case: &Case| {
            [case.first.saturating_sub(1), case.first, case.last, case.last.saturating_add(1)]
        };
        self.cases.iter().flat_map(around)
    }

    pub fn validate(&self, ports: FloatPorts) -> Result<()> {
        ensure!(
            (2..=MAX_POSITION_BITS).contains(&self.position_bits)
                && (1..=MAX_VALUE_BITS).contains(&self.value_bits)
                && self.fields.is_sorted()
                && self.fields[1] >> ports.input().exponent_bits == 0
                && self.splitting().is_valid(self, ports),
            "a width of the range reduction is out of range"
        );
        ensure!(
            self.cases.len() <= MAX_CASES,
            "there may be at most {MAX_CASES} cases, pins included"
        );
        ensure!(
            self.cases.iter().all(|case| case.suits(ports))
                && self.cases.is_sorted_by(|a, b| a.last < b.first),
            "the cases overlap, or do not suit the types"
        );
        Ok(())
    }
}

fn is_a_bit_position(position: i32) -> bool {
    (-FARTHEST_BIT..=FARTHEST_BIT).contains(&position)
}
