//! From a strip's words to its values and exponents, once for all the products that it is in.

use bytemuck::cast_slice_mut;

use super::{GREATEST_FACTOR, IRREGULAR, SIGN, ZERO, power_of_two};
use crate::format::Format;
use crate::strip::{LINES, PAIRS, Strip, WORDS};

#[inline(always)]
pub(crate) fn decode(format: Format, strip: &mut Strip) {
    // Each call is compiled for its own format.
    match format {
        Format::E4m3 => decode_as(Format::E4m3, strip),
        Format::E5m2 => decode_as(Format::E5m2, strip),
        Format::F16 => decode_as(Format::F16, strip),
        Format::Bf16 => decode_as(Format::Bf16, strip),
        Format::Tf32 | Format::F32 => decode_as(Format::Tf32, strip),
    }
}

#[inline(always)]
fn decode_as(format: Format, strip: &mut Strip) {
    let (bits, count) = (format.bits() as usize, strip.words().len());
    let pairs = (count * 16 / bits).min(PAIRS);
    let Strip { words, values: [even, odd], exponents, .. } = strip;
    // Each element goes to the position of its value at first, so that the long loop is flat.
    for (parity, values) in [&mut *even, &mut *odd].into_iter().enumerate() {
        for (pair, elements) in
            cast_slice_mut::<_, [u32; LINES]>(&mut values[..pairs]).iter_mut().enumerate()
        {
            let start = (2 * pair + parity) * bits;
            *elements = words[start / 32 % WORDS];
            elements.iter_mut().for_each(|element| *element >>= start % 32);
        }
    }
    let values = even.as_flattened_mut().iter_mut().zip(odd.as_flattened_mut());
    for ((even, odd), exponents) in values.zip(exponents[..pairs].as_flattened_mut()) {
        let (low, high);
        ((*even, low), (*odd, high)) =
            (decoded(format, even.to_bits()), decoded(format, odd.to_bits()));
        *exponents = (high << 16 | low & 0xffff) as u32;
    }
}

/// The value and the exponent of the element at the low end of a word.
#[inline(always)]
fn decoded(format: Format, word: u32) -> (f32, i32) {
    let (magnitude, fraction_bits) = (format.magnitude(word) as i32, format.fraction_bits());
    let too_great = (GREATEST_FACTOR + 1 + format.bias()) << fraction_bits;
    let is_irregular = magnitude >= too_great.min(format.least_special() as i32);
    let field = (magnitude >> fraction_bits).max(1);
    let (significand, exponent) =
        (magnitude - ((field - 1) << fraction_bits), field - format.bias());
    let value = significand as f32 * power_of_two(-(fraction_bits as i32)) * power_of_two(exponent);
    let signed = value.to_bits() | word << (32 - format.bits()) & SIGN;
    let exponent = if magnitude == 0 { ZERO } else { exponent };
    (
        f32::from_bits(if is_irregular { 0 } else { signed }),
        if is_irregular { IRREGULAR } else { exponent },
    )
}
