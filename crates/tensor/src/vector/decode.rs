//! From a strip's words to its values and exponents, once for all the products that it is in.

use super::{GREATEST_FACTOR, IRREGULAR, SIGN, ZERO, power_of_two};
use crate::format::Format;
use crate::strip::{DEPTH, LINES, Strip};

#[inline(always)]
pub(crate) fn decode(format: Format, side: usize, strip: &mut Strip) {
    // Each call is compiled for its own format.
    match format {
        Format::E4m3 => decode_as(Format::E4m3, side, strip),
        Format::E5m2 => decode_as(Format::E5m2, side, strip),
        Format::F16 => decode_as(Format::F16, side, strip),
        Format::Bf16 => decode_as(Format::Bf16, side, strip),
        Format::Tf32 | Format::F32 => decode_as(Format::Tf32, side, strip),
    }
}

#[inline(always)]
fn decode_as(format: Format, side: usize, strip: &mut Strip) {
    let per_word = (32 / format.bits()) as usize;
    let count = strip.words().len().min(DEPTH / per_word);
    let Strip { words, values, exponent_pairs, exponents, .. } = strip;
    // The elements take the place of their exponents at first, so that the long loops are flat.
    for (words, elements) in words[..count].iter().zip(exponent_pairs.chunks_exact_mut(per_word)) {
        for (index, elements) in (0..).zip(elements) {
            *elements = *words;
            elements.iter_mut().for_each(|element| *element >>= index * format.bits());
        }
    }
    let pairs = &mut exponent_pairs.as_flattened_mut()[..count * per_word * LINES];
    for (pair, value) in pairs.iter_mut().zip(values.as_flattened_mut()) {
        let exponent;
        (*value, exponent) = decoded(format, *pair);
        *pair = (exponent << 16 | exponent & 0xffff) as u32;
    }
    if side == 0 {
        let own = exponents.as_flattened_mut().iter_mut();
        own.zip(pairs).for_each(|(exponent, pair)| *exponent = (*pair as i32 >> 16) as i16);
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
