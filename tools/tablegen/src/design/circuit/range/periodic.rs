//! The sine and the cosine, of any amplitude and of these frequencies: a fraction, or π times a power of two.
//!
//! The input goes to quarter turns in fixed point, and is folded to its distance u from the nearest zero. In
//! radians that is Payne and Hanek's reduction, which is exact for every float: the exponent picks the bits
//! of 2/π that matter. For an error in ulps, the table holds f(u) / u, and a multiplier puts u back.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use mufu_formula::INVERSE_TAU;
use num_bigint::BigUint;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::band::{Band, Demand, Scale};
use super::cases::Case;
use super::planner::{Draft, PROBES, Plan, Planner};
use super::wiring::{EXPONENT_BITS, Interpolator, Reduced, Unpacked, Wiring, bias};
use super::{RangeReduction, Split, Splitting, is_a_bit_position};
use crate::design::circuit::float::FloatPorts;
use crate::expression::Expression;
use crate::netlist::{Bit, MAX_WIRE_BITS, Terms, Word, bits_of};

const MAX_TERM: u32 = 1024;
const MAX_EXPONENT: i32 = 16;
/// The product's columns below the last place of u's significand.
const PRODUCT_GUARD_BITS: u32 = 7;
const MAX_SIGNIFICAND_BITS: u32 = 40;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Periodic {
    frequency: Frequency,
    is_cosine: bool,
    /// The fraction bits of the quarter turns.
    turn_bits: u32,
    /// The value counts 2^-`point`.
    point: i32,
    /// If the value is multiplied by u: the bits of u's significand.
    significand_bits: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Frequency {
    /// The quarter turns are x times 2^this.
    Quarters(i32),
    /// The angle is x times the first over the second.
    Radians(u32, u32),
}

impl Frequency {
    fn near(radians: f64) -> Option<Self> {
        let quarters = Self::Quarters(libm::log2(radians / FRAC_PI_2).round() as i32);
        let fractions = (1..=MAX_TERM)
            .map(|below| Self::Radians((radians * f64::from(below)).round() as u32, below));
        let is_near = |frequency: &Self| {
            frequency.is_valid() && (frequency.quarters() * FRAC_PI_2 / radians - 1.0).abs() < 1e-7
        };
        [quarters].into_iter().chain(fractions).find(is_near)
    }

    fn is_valid(self) -> bool {
        match self {
            Self::Quarters(exponent) => (-MAX_EXPONENT..=MAX_EXPONENT).contains(&exponent),
            Self::Radians(above, below) => {
                [above, below].iter().all(|term| (1..=MAX_TERM).contains(term))
            }
        }
    }

    /// The quarter turns for each unit of x.
    fn quarters(self) -> f64 {
        match self {
            Self::Quarters(exponent) => libm::ldexp(1.0, exponent),
            Self::Radians(above, below) => f64::from(above) / f64::from(below) / FRAC_PI_2,
        }
    }

    /// The same times 2^`point`, rounded down.
    fn digits(self, point: i32) -> BigUint {
        let (digits, own_point) = match self {
            Self::Quarters(exponent) => (BigUint::from(1_u8) << 256, 256 - exponent),
            Self::Radians(above, below) => {
                let inverse_tau =
                    BigUint::from(INVERSE_TAU[0]) << 128 | BigUint::from(INVERSE_TAU[1]);
                (inverse_tau * (4 * above) / below, 256)
            }
        };
        digits >> (own_point - point).max(0)
    }

    /// The greatest exponent at which every input is less than a quarter turn.
    fn unreduced_exponent(self, ports: FloatPorts) -> i32 {
        bias(ports.input()) - libm::log2(self.quarters()).ceil() as i32 - 1
    }
}

pub(super) fn plans(planner: &Planner) -> Option<Vec<Plan>> {
    // A sinusoid's values on both sides of any point add up to 2 cos(ωh) times its value there.
    let (h, x) = (1.0 / 512.0, 0.377);
    let rough = libm::acos((planner.at(x + h) + planner.at(x - h)) / planner.at(x) / 2.0) / h;
    let (h, is_cosine) = (1.0 / rough, planner.at(0.0) != 0.0);
    let frequency = Frequency::near(
        libm::acos((planner.at(x + h) + planner.at(x - h)) / planner.at(x) / 2.0) / h,
    )?;
    let wave = |x: f64| libm::sin((frequency.quarters() * x + f64::from(is_cosine)) * FRAC_PI_2);
    let amplitude = planner.at(h) / wave(h);
    let holds =
        |x: f64| (planner.at(x * h) - amplitude * wave(x * h)).abs() < 1e-9 * amplitude.abs();
    PROBES.iter().all(|&x| holds(x) && holds(-x) && holds(50.0 * x)).then_some(())?;

    // The inputs whose every step is a whole turn are all alike.
    let (input, mut cases, mut fields) =
        (planner.ports.input(), planner.cases.clone(), planner.fields());
    if let Frequency::Quarters(exponent) = frequency {
        fields[1] = fields[1]
            .min(u32::try_from(bias(input) + input.fraction_bits as i32 + 1 - exponent).ok()?);
        let (first, last) = (
            (fields[1] + 1) << input.fraction_bits,
            input.infinity() as u32 - u32::from(input.has_infinity()),
        );
        for sign in [0, input.sign_bit() as u32].into_iter().filter(|_| first <= last) {
            let result = planner.truth.rounded(planner.truth.at(sign | first).ok()?);
            cases.insert(Case { first: sign | first, last: sign | last, result });
        }
    }
    let wave = Wave {
        frequency,
        is_cosine,
        amplitude,
        nearest: nearest_to_a_zero(frequency, is_cosine, planner.ports),
    };
    let plain = (planner.tolerance.floor > 0.0).then(|| wave.drafts(planner, false)).flatten();
    let drafts = plain.or_else(|| wave.drafts(planner, true).filter(|_| !planner.monotonic))?;
    Some(drafts.into_iter().map(|draft| planner.plan_with(cases.clone(), fields, draft)).collect())
}

/// How near a reduced input comes to a zero without being one, in quarter turns.
fn nearest_to_a_zero(frequency: Frequency, is_cosine: bool, ports: FloatPorts) -> f64 {
    let (input, first) = (ports.input(), frequency.unreduced_exponent(ports).max(0) + 1);
    if let Frequency::Quarters(_) = frequency {
        return libm::ldexp(1.0, -1 - input.fraction_bits as i32);
    }
    // The zeros are two quarters apart, which is 2^64 here.
    let in_binade = |exponent: i32| {
        let digits = frequency.digits(exponent - bias(input) - input.fraction_bits as i32 + 63);
        let (step, phase) =
            (digits.iter_u64_digits().next().unwrap_or(0), u64::from(is_cosine) << 63);
        let distance =
            |significand: u64| ((significand.wrapping_mul(step) ^ phase) as i64).unsigned_abs();
        (1 << input.fraction_bits..2 << input.fraction_bits).map(distance).min().unwrap_or(u64::MAX)
    };
    let last = bias(input) + input.max_exponent();
    libm::ldexp((first..=last).into_par_iter().map(in_binade).min().unwrap_or(u64::MAX) as f64, -63)
        .min(0.25)
}

struct Wave {
    frequency: Frequency,
    is_cosine: bool,
    amplitude: f64,
    nearest: f64,
}

impl Wave {
    fn drafts(&self, planner: &Planner, has_product: bool) -> Option<Vec<Draft>> {
        let (size, output) = (self.amplitude.abs(), planner.ports.output());
        let (slack, relative) = (planner.absolute_slack(size), planner.relative_slack(true));
        // With a product, the table has half of the allowed error. The reduction has a quarter, and u's
        // significand and the product an eighth each.
        let wanted = move |angle: f64, sine: f64| match has_product {
            true => {
                let quotient = size * FRAC_PI_2 * if angle == 0.0 { 1.0 } else { sine / angle };
                (quotient, relative / 2.0 * quotient)
            }
            false => (size * sine, slack(size * sine.abs())),
        };
        let sine = Expression::try_from("sin(x)".to_owned()).ok()?;
        let demand = Demand::new(&sine, &[(0.0, PI / 2.0)], u64::MAX, Arc::new(wanted))?;
        (demand.least_slack > 0.0).then_some(())?;

        // Each partial product loses up to a unit, and so does the complement. That must leave u its sign.
        let lost = f64::from(planner.ports.input().fraction_bits + 2);
        let bits_for = |error: f64| libm::log2(lost / error).ceil() as u32;
        let needed = bits_for(self.nearest * if has_product { relative / 4.0 } else { 1.0 });
        let (point, is_negative) = (demand.point(), self.amplitude < 0.0);
        let draft = |bits: u32| {
            let turn_bits = needed.max(bits_for(libm::ldexp(0.25, -(bits as i32))));
            let significand_bits = has_product.then(|| libm::log2(16.0 / relative).ceil() as u32);
            let Self { frequency, is_cosine, .. } = *self;
            let drift = libm::ldexp(lost, bits as i32 - turn_bits as i32);
            let (cut, least) = (
                (bits, [-drift, 1.0 + drift]),
                if has_product { 0.0 } else { libm::ldexp(1.0, -point) },
            );
            Draft {
                split: Split::Periodic(Periodic {
                    frequency,
                    is_cosine,
                    turn_bits,
                    point,
                    significand_bits,
                }),
                negative: [is_negative, is_negative == is_cosine],
                underflows: least.max(if is_cosine {
                    size * self.nearest / 2.0 * f64::from(has_product)
                } else {
                    0.0
                }) < output.min_normal(),
                band: match has_product {
                    true => planner.band(&demand, Scale::Fixed { point }, cut),
                    false => Band { first: Some(0), ..planner.band_below_top(&demand, cut) },
                },
            }
        };
        Some(planner.position_bits(&demand).into_iter().map(draft).collect())
    }
}

impl Periodic {
    /// A small input of a sine is u itself. It is scaled up to an exponent that still needs no reduction, so that
    /// it keeps its digits. Gives the input, its range of exponents, and by how many places it was scaled.
    fn scaled_up(&self, wiring: &mut Wiring) -> (Unpacked, [i32; 2], Word) {
        let [least, top] = wiring.exponents();
        if self.is_cosine || self.significand_bits.is_none() {
            return (wiring.unpacked(), [least, top], Word::constant(0, 1));
        }
        let (input, floor) = (wiring.normalised(), self.frequency.unreduced_exponent(wiring.ports));
        let most = floor - 1 + wiring.ports.input().fraction_bits as i32;
        let net = &mut *wiring.net;
        net.part("scale a small input", "An input below a quarter turn keeps its digits.");
        let missing = net.minus("below_floor", EXPONENT_BITS, floor.into(), &input.exponent);
        let is_large = missing.top(1);
        let exponent = net.select(
            "raised",
            &is_large,
            &input.exponent,
            &Word::constant(floor as u64, EXPONENT_BITS),
        );
        let bits = bits_of(most.max(1) as u64);
        let distance =
            net.select("scaled_by", &is_large, &Word::constant(0, bits), &missing.window(0, bits));
        (Unpacked { exponent, ..input }, [floor, top.max(floor)], distance)
    }

    /// With two integer bits.
    fn quarter_turns(&self, wiring: &mut Wiring, input: &Unpacked, exponents: [i32; 2]) -> Word {
        let (bits, fraction_bits) = (self.turn_bits + 2, input.significand.bits() - 1);
        if let Frequency::Quarters(exponent) = self.frequency {
            wiring
                .net
                .part("reduce the period", "The input in quarter turns, without its whole turns.");
            return wiring.fixed_point(input, exponents, self.turn_bits as i32 + exponent, bits);
        }
        wiring.net.part(
            "pick bits of 2/π",
            "The bits that give less than a whole turn, at this exponent.",
        );
        let digits = self
            .frequency
            .digits(wiring.last_place(exponents[1]) + (fraction_bits + self.turn_bits) as i32);
        let all = Word(
            (0..digits.bits().max(1)).map(|position| Bit::Constant(digits.bit(position))).collect(),
        );
        let window = wiring.aligned(&all, &input.exponent, exponents, bits + fraction_bits);

        wiring
            .net
            .part("reduce the period", "The input in quarter turns, without its whole turns.");
        let mut turns = Terms::new("turns", bits);
        for bit in 0..=fraction_bits {
            let own = window.window((fraction_bits - bit) as i32, bits);
            turns.add_product(wiring.net, (&input.significand.bit(bit), false), &own, 0);
        }
        turns.sum(wiring.net)
    }
}

impl Splitting for Periodic {
    fn is_valid(&self, range: &RangeReduction, _: FloatPorts) -> bool {
        self.frequency.is_valid()
            && (range.position_bits..=MAX_WIRE_BITS - 2).contains(&self.turn_bits)
            && is_a_bit_position(self.point)
            && self.significand_bits.is_none_or(|bits| (1..=MAX_SIGNIFICAND_BITS).contains(&bits))
    }

    fn wire(&self, wiring: &mut Wiring, interpolator: Interpolator) -> Reduced {
        let (input, exponents, scaled_by) = self.scaled_up(wiring);
        let (turns, sign) = (self.quarter_turns(wiring, &input, exponents), wiring.sign());
        let (net, bits, position_bits) =
            (&mut *wiring.net, self.turn_bits, wiring.range.position_bits);
        net.part(
            "fold the quarters",
            "The distance from the nearest zero. A cosine is a quarter ahead.",
        );
        let quarter = net.plus("quarter", 2, self.is_cosine.into(), &turns.top(2));
        let distance = net.xor("from_zero", &turns.window(0, bits), &quarter.bit(0).repeated(bits));
        let mut flips = quarter.bit(1);
        if let Frequency::Quarters(_) = self.frequency {
            // An exact zero has the amplitude's sign, whatever the input's.
            let is_off_zero = net.any("is_off_zero", &distance);
            flips = net.select(
                "flips",
                &is_off_zero,
                &flips,
                &sign.gating((!self.is_cosine).into(), 1),
            );
        }
        let Some(significand_bits) = self.significand_bits else {
            let value = interpolator(net, &distance.top(position_bits));
            return Reduced {
                size: wiring.rounded(&value, value.bits() - 1, self.point, &scaled_by),
                flips,
            };
        };

        let position =
            net.shift_right("reduced", &distance.top(position_bits), &scaled_by, position_bits);
        let (normal, zeros) = net.normalise("distance", &distance, bits - 1);
        let less = net.sum("less", zeros.bits().max(scaled_by.bits()) + 1, &[zeros, scaled_by]);
        let value = interpolator(net, &position);
        let (significand, less) = (
            net.register("distance_1", &normal.top(significand_bits)),
            net.register("less_1", &less),
        );
        net.part(
            "multiply by u",
            "The value times the distance, without the low partial products.",
        );
        let mut product = Terms::new("wave", significand_bits + PRODUCT_GUARD_BITS);
        let position = PRODUCT_GUARD_BITS as i32 - value.bits() as i32;
        product.add_product(net, (&significand, false), &value, position);
        let product = product.sum(net);
        Reduced {
            size: wiring.rounded(
                &product,
                3,
                self.point + significand_bits as i32 + position,
                &less,
            ),
            flips,
        }
    }

    fn in_words(&self) -> String {
        let table = if self.significand_bits.is_some() {
            ", and the table's value is multiplied by the rest"
        } else {
            ""
        };
        format!(
            "whole turns are dropped, and the quarters folded, with {} fraction bits{table}",
            self.turn_bits
        )
    }
}
