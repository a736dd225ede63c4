//! The float types of a circuit's input and result.

use std::fmt;

use mufu_numbers::Float;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum FloatType {
    F32,
    Bf16,
    F16,
    E4m3,
    E5m2,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FloatPorts {
    pub r#type: FloatType,
    /// The result's, if it is not the input's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_type: Option<FloatType>,
    /// A subnormal input or result is a zero of its sign.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flush: bool,
}

impl FloatType {
    fn format(self) -> Float {
        match self {
            Self::F32 => Float::F32,
            Self::Bf16 => Float::BF16,
            Self::F16 => Float::F16,
            Self::E4m3 => Float::E4M3,
            Self::E5m2 => Float::E5M2,
        }
    }
}

impl fmt::Display for FloatType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FloatPorts {
    pub fn input(self) -> Float {
        self.r#type.format()
    }

    pub fn output(self) -> Float {
        self.output_type.unwrap_or(self.r#type).format()
    }

    /// Whether it is one of those that version 2 of the design's file can hold.
    pub(crate) fn is_of_16_bits_alone(self) -> bool {
        self.input().bits() == 16 && self.output_type.is_none() && !self.flush
    }
}

impl fmt::Display for FloatPorts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.output_type {
            Some(output) => write!(f, "from {} to {output}", self.r#type)?,
            None => write!(f, "in {}", self.r#type)?,
        }
        f.write_str(if self.flush { ", with subnormals flushed" } else { "" })
    }
}
