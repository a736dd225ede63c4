//! What surrounds a circuit's interpolator, and what that leaves it to do.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::float::FloatPorts;
use super::ports::Ports;
use super::range::RangeReduction;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    #[serde(flatten)]
    pub ports: Ports,
    /// Only for floats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) range: Option<RangeReduction>,
}

/// What the interpolator takes and gives: the ports' own bits, or a range reduction's position and value.
#[derive(Clone, Copy)]
pub(super) struct Core {
    pub input_bits: u32,
    pub output_bits: u32,
    /// The input is in two's complement.
    pub is_signed: bool,
    /// Both are the bits of floats.
    pub floats: Option<FloatPorts>,
}

impl Frame {
    /// Whether two reduce the range in the same way, whatever their widths.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (&self.range, &other.range) {
            (Some(own), Some(other)) => own.is_like(other),
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.ports.validate()?;
        match (&self.range, self.ports) {
            (None, _) => Ok(()),
            (Some(range), Ports::Float(floats)) => range.validate(floats),
            (Some(_), Ports::Fixed { .. }) => bail!("only a float unit has a range reduction"),
        }
    }

    pub(super) fn core(&self) -> Core {
        let (input_bits, output_bits) = (self.ports.input_bits(), self.ports.output_bits());
        let plain = Core { input_bits, output_bits, is_signed: false, floats: None };
        match (&self.range, self.ports) {
            (Some(range), _) => {
                Core { input_bits: range.position_bits, output_bits: range.value_bits, ..plain }
            }
            (None, Ports::Fixed { input, .. }) => Core { is_signed: input.signed_input, ..plain },
            (None, Ports::Float(floats)) => Core { floats: Some(floats), ..plain },
        }
    }
}

impl Core {
    /// Whether logic beside the table answers for NaNs. An 8-bit type has so few that rows cost less.
    pub fn passes_nans(&self) -> bool {
        self.floats.is_some() && self.input_bits > 8
    }
}
