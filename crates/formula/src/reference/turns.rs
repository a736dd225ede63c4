//! Sine and cosine with an exact reduction that costs the same at any size.

use std::f64::consts::FRAC_PI_2;

use mufu_numbers::power_of_two;

/// The first 256 bits of 1 / 2π.
pub const INVERSE_TAU: [u128; 2] =
    [0x28be60db_9391054a_7f09d5f4_7d4d3770, 0x36d8a566_4f10e410_7f9458ea_f7aef158];

/// An angle as a number of quarter turns, plus a remainder of at most an eighth of a turn.
#[derive(Clone, Copy)]
pub(crate) struct Angle {
    quarters: u32,
    radians: f64,
}

impl Angle {
    /// `x` must be an f32's value.
    #[inline]
    pub fn from_radians(x: f64) -> Self {
        if x.abs() < 0.75 || !x.is_finite() {
            return Self { quarters: 0, radians: x };
        }
        Self::lagging(x, 0)
    }

    /// `x` radians less some eighths of a turn. `x` must be a finite f32's value, of size 3/4 or more.
    #[inline]
    pub fn lagging(x: f64, eighths: u8) -> Self {
        // x = significand · 2^exponent, and the bits of 2^exponent / 2π above its point are whole
        // turns. The 128 below it leave over 70 good bits after the worst cancellation.
        let bits = (x as f32).to_bits();
        let exponent = (bits >> 23 & 0xff) as i32 - 150;
        let [high, low] = INVERSE_TAU;
        let window = match u32::try_from(exponent) {
            Ok(shift) => high << shift | low.unbounded_shr(128 - shift),
            Err(_) => high >> -exponent,
        };
        let turns = window.wrapping_mul((bits & 0x7f_ffff | 1 << 23).into());
        let turns = if x < 0.0 { turns.wrapping_neg() } else { turns };
        let turns = turns.wrapping_sub(u128::from(eighths) << 125);

        let rest = (turns << 2) as i128;
        let (upper, lower) = ((rest >> 75) as i64, (rest >> 22) as i64 & ((1 << 53) - 1));
        let quarter = upper as f64 * power_of_two(-53) + lower as f64 * power_of_two(-106);
        Self {
            quarters: (turns.wrapping_add(1 << 125) >> 126) as u32,
            radians: quarter * FRAC_PI_2,
        }
    }

    #[inline]
    pub fn from_turns(x: f64) -> Self {
        let quarters = 4.0 * (x - libm::trunc(x));
        let nearest = libm::round(quarters);
        Self { quarters: nearest as i32 as u32, radians: (quarters - nearest) * FRAC_PI_2 }
    }

    #[inline]
    pub fn sin(self) -> f64 {
        let size =
            if self.quarters & 1 == 0 { libm::sin(self.radians) } else { libm::cos(self.radians) };
        if self.quarters & 2 == 0 { size } else { -size }
    }

    #[inline]
    pub fn cos(self) -> f64 {
        Self { quarters: self.quarters.wrapping_add(1), ..self }.sin()
    }

    #[inline]
    pub fn tan(self) -> f64 {
        let tangent = libm::tan(self.radians);
        if self.quarters & 1 == 0 { tangent } else { -1.0 / tangent }
    }
}
