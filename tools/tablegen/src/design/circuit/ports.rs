//! What a circuit's input and result mean.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::float::FloatPorts;
use crate::design::Output;

/// The search holds every input's allowed results in memory.
const MAX_INPUT_BITS: u32 = 24;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(tag = "ports", rename_all = "snake_case")]
pub enum Ports {
    Fixed {
        #[serde(flatten)]
        input: FixedInput,
        output: Output,
    },
    /// An input's position is its bits.
    Float(FloatPorts),
}

/// 2^`input_bits` equal steps from `from`. An input's *position* counts them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FixedInput {
    pub from: f64,
    pub to: f64,
    pub input_bits: u32,
    /// The input is in two's complement; otherwise it is the position.
    pub signed_input: bool,
}

impl FixedInput {
    pub fn argument(&self, position: u32) -> f64 {
        self.from + (self.to - self.from) * (f64::from(position) / f64::from(1 << self.input_bits))
    }

    /// The bits at a position, or the position of bits.
    pub fn word(&self, position: u32) -> u32 {
        position ^ u32::from(self.signed_input) << (self.input_bits - 1)
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { from, to, input_bits, signed_input } = *self;
        ensure!(
            from < to && (to - from).is_finite(),
            "the interval from {from} to {to} is empty or endless"
        );
        ensure!(
            !signed_input || from == -to,
            "a signed input needs an interval that is symmetric about zero"
        );
        ensure!(
            (2..=MAX_INPUT_BITS).contains(&input_bits),
            "a circuit's input may have 2 to {MAX_INPUT_BITS} bits"
        );
        Ok(())
    }
}

impl Ports {
    pub fn input_bits(&self) -> u32 {
        match self {
            Self::Fixed { input, .. } => input.input_bits,
            Self::Float(floats) => floats.input().bits(),
        }
    }

    pub fn output_bits(&self) -> u32 {
        match self {
            Self::Fixed { output, .. } => output.bits(),
            Self::Float(floats) => floats.output().bits(),
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        match *self {
            Self::Fixed { input, output: Output::Fixed { bits, fraction_bits, .. } } => {
                Output::validate_fixed(bits, fraction_bits)?;
                input.validate()
            }
            Self::Fixed { .. } => bail!("a fixed-point input needs a fixed-point result"),
            Self::Float(_) => Ok(()),
        }
    }
}
