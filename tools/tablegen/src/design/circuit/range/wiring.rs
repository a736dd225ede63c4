//! The logic that the splits share: taking the input apart, and putting the result together.

use mufu_numbers::Float;

use super::RangeReduction;
use crate::design::circuit::float::FloatPorts;
use crate::netlist::{Netlist, Terms, Word, bits_of};

/// Exponents are biased, and in two's complement of this width. Synthesis drops the bits that nothing needs.
pub(super) const EXPONENT_BITS: u32 = 12;

/// It takes a position in the first stage, and gives the value in the second.
pub(crate) type Interpolator<'a> = &'a dyn Fn(&mut Netlist, &Word) -> Word;

pub(super) struct Reduced {
    /// The result without its sign, in the second stage.
    pub size: Word,
    /// Whether the split flips the sign, in the first.
    pub flips: Word,
}

impl From<Word> for Reduced {
    fn from(size: Word) -> Self {
        Self { size, flips: Word::constant(0, 1) }
    }
}

/// An input's size is `significand` · 2^(`exponent` - bias - fraction bits).
pub(super) struct Unpacked {
    pub significand: Word,
    pub exponent: Word,
}

pub(super) struct Wiring<'a> {
    pub net: &'a mut Netlist,
    pub x: &'a Word,
    pub ports: FloatPorts,
    pub range: &'a RangeReduction,
}

pub(super) fn bias(format: Float) -> i32 {
    1 - format.min_exponent()
}

/// The first stage.
impl Wiring<'_> {
    pub fn sign(&self) -> Word {
        self.x.top(1)
    }

    pub fn field(&self) -> Word {
        let input = self.ports.input();
        self.x.window(input.fraction_bits as i32, input.exponent_bits)
    }

    /// The least and the greatest exponent of a significand that is not normalised.
    pub fn exponents(&self) -> [i32; 2] {
        self.range.fields.map(|field| field.max(1) as i32)
    }

    pub fn unpacked(&mut self) -> Unpacked {
        let (field, fraction) = (self.field(), self.x.window(0, self.ports.input().fraction_bits));
        if self.range.fields[0] > 0 {
            let significand = fraction.under(&Word::constant(1, 1));
            return Unpacked { significand, exponent: field.window(0, EXPONENT_BITS) };
        }
        self.net.part(
            "unpack",
            "A subnormal has no leading one, and the exponent of the least normal number.",
        );
        let is_normal = self.net.any("is_normal", &field);
        let is_subnormal = self.net.not("is_subnormal", &is_normal);
        let lowest = self.net.or("lowest_of_field", &field.bit(0), &is_subnormal);
        let exponent = lowest.under(&field.window(1, EXPONENT_BITS - 1));
        Unpacked { significand: fraction.under(&is_normal), exponent }
    }

    /// Its significand starts with a one.
    pub fn normalised(&mut self) -> Unpacked {
        let Unpacked { significand, exponent } = self.unpacked();
        if self.range.fields[0] > 0 {
            return Unpacked { significand, exponent };
        }
        let (significand, zeros) =
            self.net.normalise("significand", &significand, significand.bits() - 1);
        let mut terms = Terms::new("input_exponent", EXPONENT_BITS);
        terms.add(&exponent, 0);
        terms.subtract(self.net, &zeros, 0);
        Unpacked { significand, exponent: terms.sum(self.net) }
    }

    /// The lowest `bits` bits of a word that is meant for the greatest of some exponents, moved to suit `exponent`.
    pub fn aligned(
        &mut self,
        at_top: &Word,
        exponent: &Word,
        [least, top]: [i32; 2],
        bits: u32,
    ) -> Word {
        let distance =
            self.net.minus("places", bits_of((top - least) as u64).max(1), top.into(), exponent);
        self.net.shift_right("aligned", at_top, &distance, bits)
    }

    /// The lowest `bits` bits of the input's size, in units of 2^-`point`, rounded down.
    pub fn fixed_point(
        &mut self,
        input: &Unpacked,
        exponents: [i32; 2],
        point: i32,
        bits: u32,
    ) -> Word {
        let position = self.last_place(exponents[1]) + point;
        let length = (input.significand.bits() as i32 + position).max(1) as u32;
        self.aligned(&input.significand.window(-position, length), &input.exponent, exponents, bits)
    }

    /// That of a significand's lowest bit, at this exponent.
    pub fn last_place(&self, exponent: i32) -> i32 {
        exponent - bias(self.ports.input()) - self.ports.input().fraction_bits as i32
    }
}

/// The second stage. Each gives a result without its sign.
impl Wiring<'_> {
    /// For a value that is a float's bits with 2^`least` as its exponent 0, times 2^(`step` · `count`).
    pub fn scaled(&mut self, value: &Word, least: i32, step: i32, count: &Word) -> Word {
        let (count, output) = (self.net.register("count_1", count), self.ports.output());
        self.net.part("scale", "The table's value has the fraction, and a part of the exponent.");
        let mut exponent = Terms::new("exponent", EXPONENT_BITS);
        exponent.add_multiple(self.net, &count, step.into(), 0);
        exponent.add(value, -(output.fraction_bits as i32));
        exponent.add_constant((least + bias(output)).into(), 0);
        let exponent = exponent.sum(self.net);
        self.pack(&exponent, &value.window(0, output.fraction_bits))
    }

    /// For `size` · 2^-(`point` + `less`), rounded to nearest. Unless it is zero, it has at most `most` leading zeros.
    pub fn rounded(&mut self, size: &Word, most: u32, point: i32, less: &Word) -> Word {
        let (output, fraction_bits) = (self.ports.output(), self.ports.output().fraction_bits);
        self.net.part("normalise", "From fixed point to a float, rounded to nearest.");
        let (normal, zeros) = self.net.normalise("size", size, most);
        let kept = normal.top(fraction_bits + 2);
        let rounded = self.net.sum(
            "rounded",
            fraction_bits + 1,
            &[kept.window(1, fraction_bits), kept.bit(0)],
        );

        let mut exponent = Terms::new("exponent", EXPONENT_BITS);
        exponent.add(&rounded.top(1), 0);
        exponent.subtract(self.net, &zeros, 0);
        exponent.subtract(self.net, less, 0);
        exponent.add_constant((size.bits() as i32 - 1 - point + bias(output)).into(), 0);
        let exponent = exponent.sum(self.net);
        let packed = self.pack(&exponent, &rounded.window(0, fraction_bits));
        self.net.and("unless_zero", &packed, &normal.top(1).repeated(packed.bits()))
    }

    fn pack(&mut self, exponent: &Word, fraction: &Word) -> Word {
        let normal = fraction.under(&exponent.window(0, self.ports.output().exponent_bits));
        if !self.range.underflows {
            return normal;
        }
        self.net.part(
            "underflow",
            "A result below the least normal number is flushed, or shifted and rounded.",
        );
        // Its complement is how far the significand moves, to keep one bit below a subnormal's last.
        let excess = self.net.plus("excess", EXPONENT_BITS, -1, exponent);
        let mut tiny = Word::constant(0, 1);
        if !self.ports.flush {
            let distance = self.net.not("missing", &excess.window(0, EXPONENT_BITS - 1));
            let (significand, near_bits) =
                (fraction.under(&Word::constant(1, 1)), bits_of(fraction.bits().into()));
            let is_far = self.net.any("is_far", &distance.top(distance.bits() - near_bits));
            let is_near = self.net.not("is_near", &is_far);
            let shifted = self.net.shift_right(
                "subnormal",
                &significand,
                &distance.window(0, near_bits),
                significand.bits(),
            );
            let kept = self.net.and("subnormal", &shifted, &is_near.repeated(shifted.bits()));
            tiny = self.net.sum("tiny", kept.bits(), &[kept.top(fraction.bits()), kept.bit(0)]);
        }
        self.net.select("without_sign", &excess.top(1), &tiny.window(0, normal.bits()), &normal)
    }

    pub fn signed(&mut self, Reduced { size, flips }: &Reduced) -> Word {
        self.net.part("sign", "The result's sign.");
        let [of_positive, of_negative] = self.range.negative;
        let follows = self.sign().gating((of_positive != of_negative).into(), 1);
        let own = self.net.xor("own_sign", &follows, &Word::constant(of_positive.into(), 1));
        let negative = self.net.xor("negative", &own, flips);
        size.under(&self.net.register("negative_1", &negative))
    }
}
