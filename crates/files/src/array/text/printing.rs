//! How finely the decimals of a file were printed.

use mufu_numbers::Digits;

/// How the decimals in a file were printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printing {
    /// As by `%f`: every last digit counts 10^this.
    Fixed(i32),
    /// As by `%g` or `%e`: with at most this many significant digits.
    Significant(u32),
}

impl Printing {
    /// How far printing may have moved a value, or 0 if it kept the `needed` significant digits.
    pub fn slack(self, value: f64, needed: u32) -> f64 {
        let first_place = if value == 0.0 { -400 } else { value.abs().log10().floor() as i32 };
        let last_place = match self {
            Self::Fixed(place) => place,
            Self::Significant(digits) => {
                first_place.saturating_sub_unsigned(digits).saturating_add(1)
            }
        };
        match value.is_finite() && first_place - last_place + 1 < needed as i32 {
            true => 0.5 * 10_f64.powi(last_place),
            false => 0.0,
        }
    }

    /// The printing of some decimals, with their most digits, after one more is added.
    pub(super) fn including(this: Option<(Self, u32)>, digits: Digits) -> (Self, u32) {
        let most = this.map_or(0, |(_, most)| most).max(digits.significant);
        match this {
            None => (Self::Fixed(digits.last_place), most),
            Some((Self::Fixed(place), _)) if place == digits.last_place => {
                (Self::Fixed(place), most)
            }
            Some(_) => (Self::Significant(most), most),
        }
    }
}
