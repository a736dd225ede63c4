//! Numbers as the programs print them.

use std::fmt::{self, Write};

use mufu::Format;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::types::{Type, Words};

/// An element, shown as bits and as a decimal. In JSON both are strings, so that NaN and the
/// infinities survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown {
    pub ty: Type,
    pub bits: u64,
}

impl Shown {
    pub fn word(format: Format, word: u32) -> Self {
        Self { ty: format.into(), bits: format.element(word) }
    }

    /// The value in one lane.
    pub fn value(self, lane: u32) -> f64 {
        match self.ty.float() {
            Some(float) => float.value(self.ty.lane(self.bits, lane)),
            None => self.ty.integer(self.bits) as f64,
        }
    }

    /// The bits, as `0x3f576aa3`.
    pub fn hex(self) -> String {
        format!("{:#0width$x}", self.bits, width = 2 + 2 * self.ty.size())
    }

    /// A short decimal that reads back as the same value; for an x2 type two, the low half first.
    pub fn decimal(self) -> String {
        let mut text = String::new();
        self.push_decimal(&mut text);
        text
    }

    /// Appends [`Self::decimal`], with no allocation of its own for a float.
    pub fn push_decimal(self, text: &mut String) {
        for lane in 0..self.ty.lanes() {
            if lane > 0 {
                text.push_str(", ");
            }
            match self.ty {
                Type::F64 | Type::F64High => push_decimal(self.value(lane), text),
                Type::Unsigned { .. } | Type::Signed { .. } => {
                    text.push_str(&self.ty.integer(self.bits).to_string());
                }
                _ => push_decimal(self.value(lane) as f32, text),
            }
        }
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ({})", self.hex(), self.decimal()))
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Shown", 2)?;
        fields.serialize_field("bits", &self.hex())?;
        fields.serialize_field("value", &self.decimal())?;
        fields.end()
    }
}

/// The shortest decimal that reads back as `value`, with an exponent if it is large or small.
pub fn decimal<T: Copy + Into<f64> + fmt::Display + fmt::LowerExp>(value: T) -> String {
    let mut text = String::new();
    push_decimal(value, &mut text);
    text
}

fn push_decimal<T: Copy + Into<f64> + fmt::Display + fmt::LowerExp>(value: T, text: &mut String) {
    let size = value.into().abs();
    let written = if size.is_nan() {
        text.write_str("nan")
    } else if size == 0.0 || (1e-4..1e9).contains(&size) {
        write!(text, "{value}")
    } else {
        write!(text, "{value:e}")
    };
    written.expect("a String takes any text");
}

/// `value` to at most this many significant digits.
pub fn significant(value: f64, digits: usize) -> String {
    decimal(format!("{value:.*e}", digits - 1).parse().unwrap_or(value))
}

/// A number of ulps: to four digits, or in full where that would end in zeros that mean nothing.
pub fn ulps_text(ulps: f64) -> String {
    let sign = if ulps < 0.0 { "-" } else { "" };
    match ulps.abs() {
        size @ 1e3..1e10 => format!("{sign}{}", grouped(size.round() as u64)),
        _ => significant(ulps, 4),
    }
}

/// A size as a power of two, as in `2^-20.43`.
pub fn as_power_of_two(size: f64) -> String {
    if size == 0.0 {
        "0".into()
    } else {
        format!("2^{}", (1e3 * libm::log2(size)).round() / 1e3 + 0.0)
    }
}

/// A count with commas between its thousands.
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// Writes a finite number as such, and the others as `"inf"`, `"-inf"` and `"nan"`.
pub fn serialize_real<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match value.is_finite() {
        true => serializer.serialize_f64(*value),
        false => serializer.serialize_str(&decimal(*value)),
    }
}
