//! Values as people type them and programs print them.

use std::cmp::Ordering;
use std::f64::consts::PI;

use crate::float::Float;
use crate::types::Type;

/// A value that was read from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    pub bits: u64,
    /// How finely it was printed, if it is a decimal.
    pub digits: Option<Digits>,
    /// It is the word `nan`, which does not say which NaN.
    pub any_nan: bool,
}

/// How finely a decimal was printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digits {
    /// The number of digits from the first that is not zero.
    pub significant: u32,
    /// The last digit counts 10^`last_place`.
    pub last_place: i32,
}

/// Why text is not a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LiteralError {
    #[error(
        "not a value; write a decimal (-1.5, 1e-3), bits (0x3f800000), a hex float (0x1.8p3), \
         inf, nan or a multiple of pi"
    )]
    Unreadable,
    #[error("not a hex word, which --bits asks for")]
    NotHex,
    #[error("not a whole number in the range of {0}")]
    NotInteger(Type),
    #[error("more bits than an {0} operand has")]
    TooWide(Type),
    #[error("bits take no sign; set the top bit, or write a hex float such as -0x1p3")]
    SignedBits,
    #[error("these are the bits of an {0}, but the operand is {1}")]
    OtherType(Type, Type),
}

/// Reads an element of `ty`, rounding once. A number fills both halves of an x2 element.
/// With `bare_hex`, a word without `0x` is bits too.
pub fn parse(text: &str, ty: Type, bare_hex: bool) -> Result<Literal, LiteralError> {
    let float = ty.float().filter(|_| !bare_hex);
    if let Some((bits, digits)) = float.and_then(|float| parse_plain_decimal(text, float)) {
        return Ok(Literal { bits: ty.in_every_lane(bits), digits: Some(digits), any_nan: false });
    }
    let text = normalize(text);
    if let Some(bits) = parse_bits(&text, ty, bare_hex)? {
        return Ok(Literal { bits, digits: None, any_nan: false });
    }
    let Some(float) = ty.float() else { return parse_integer(&text, ty) };
    let mut literal = parse_number(&text, float).ok_or(match bare_hex {
        true => LiteralError::NotHex,
        false => LiteralError::Unreadable,
    })?;
    if bare_hex && literal.digits.is_some() {
        return Err(LiteralError::NotHex);
    }
    literal.bits = ty.in_every_lane(literal.bits);
    Ok(literal)
}

/// Reads a number that is no operand, such as a tolerance. `2^-20.5` is a number too.
pub fn parse_real(text: &str) -> Result<f64, LiteralError> {
    let text = normalize(text);
    let value = match text.strip_prefix("2^") {
        Some(exponent) => exponent.parse().ok().map(libm::exp2),
        None => parse_number(&text, Float::F64).map(|literal| f64::from_bits(literal.bits)),
    };
    value.ok_or(LiteralError::Unreadable)
}

fn parse_integer(text: &str, ty: Type) -> Result<Literal, LiteralError> {
    let value = text.parse::<i128>().map_err(|_| LiteralError::NotInteger(ty))?;
    let bits = ty.lane(value as u64, 0);
    match ty.integer(bits) == value {
        true => Ok(Literal { bits, digits: None, any_nan: false }),
        false => Err(LiteralError::NotInteger(ty)),
    }
}

fn normalize(text: &str) -> String {
    let mut text = text.trim().to_ascii_lowercase();
    if !text.is_ascii() {
        text = text.replace('−', "-").replace('π', "pi").replace('∞', "inf");
    }
    text
}

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn is_hex(digits: &str) -> bool {
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn parse_bits(text: &str, ty: Type, bare_hex: bool) -> Result<Option<u64>, LiteralError> {
    let (negative, unsigned) = split_sign(text);
    let ptx = [("0f", Type::F32), ("0d", Type::F64)].into_iter().find_map(|(prefix, own)| {
        let digits = unsigned.strip_prefix(prefix)?;
        (digits.len() == 2 * own.size() && is_hex(digits)).then_some((digits, own))
    });
    let digits = match (ptx, unsigned.strip_prefix("0x")) {
        (Some((_, own)), _) if own.float() != ty.float() => {
            return Err(LiteralError::OtherType(own, ty));
        }
        (Some((digits, _)), _) => digits,
        (None, Some(digits)) if is_hex(digits) => digits,
        _ if bare_hex && is_hex(unsigned) => unsigned,
        _ => return Ok(None),
    };
    if negative {
        return Err(LiteralError::SignedBits);
    }
    if ty.float() == Some(Float::F64) && digits.len() == 8 {
        return Err(LiteralError::OtherType(Type::F32, ty));
    }
    match u64::from_str_radix(digits, 16) {
        Ok(bits) if bits.unbounded_shr(8 * ty.size() as u32) == 0 => Ok(Some(bits)),
        _ => Err(LiteralError::TooWide(ty)),
    }
}

fn parse_number(text: &str, float: Float) -> Option<Literal> {
    let (negative, text) = split_sign(text);
    let (mut digits, mut any_nan) = (None, false);
    let magnitude = if text == "inf" || text == "infinity" {
        float.infinity()
    } else if text == "nan" || text.starts_with("nan(") && text.ends_with(')') {
        any_nan = true;
        float.round(f64::NAN)
    } else if let Some(hex) = text.strip_prefix("0x") {
        parse_hex_float(hex, float)?
    } else if let Some((factor, divisor)) = text.split_once("pi") {
        let factor = if factor.is_empty() { 1.0 } else { unsigned(factor.trim_end_matches('*'))? };
        let divisor = if divisor.is_empty() { 1.0 } else { unsigned(divisor.strip_prefix('/')?)? };
        float.round(factor * PI / divisor)
    } else {
        let (bits, printed) = parse_decimal(text.strip_suffix('f').unwrap_or(text), float)?;
        digits = Some(printed);
        bits
    };
    Some(Literal { bits: magnitude | if negative { float.sign_bit() } else { 0 }, digits, any_nan })
}

fn unsigned(text: &str) -> Option<f64> {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '.').then(|| text.parse().ok())?
}

/// The short way for nearly all that a file holds: `-1.25` or `3e-5`, and not next to a tie.
fn parse_plain_decimal(text: &str, float: Float) -> Option<(u64, Digits)> {
    /// The powers of ten that an f64 holds exactly.
    const TENS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    // A sign is as likely as not, so a branch on it would often be mispredicted.
    let unsigned = &text[usize::from(text.starts_with('-'))..];
    let (mut integer, mut significant, mut length) = (0_u64, 0, 0);
    let mut take_digits = |length: &mut usize| {
        let start = *length;
        while let Some(digit @ b'0'..=b'9') = unsigned.as_bytes().get(*length) {
            integer = integer.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            significant += u32::from(*digit != b'0') | u32::from(significant > 0);
            *length += 1;
        }
        (*length - start) as i32
    };
    let whole_digits = take_digits(&mut length);
    length += usize::from(unsigned.as_bytes().get(length) == Some(&b'.'));
    let decimals = take_digits(&mut length);
    let exponent = match &unsigned.as_bytes()[length..] {
        _ if whole_digits + decimals == 0 => return None,
        [] => 0,
        [b'e' | b'E', ..] => unsigned[length + 1..].parse::<i16>().ok()?,
        _ => return None,
    };
    let digits = Digits { significant, last_place: i32::from(exponent) - decimals };
    // With both operands exact, the quotient is rounded just once.
    let value = match TENS.get(-digits.last_place as usize) {
        Some(divisor) if significant <= 15 => integer as f64 / divisor,
        _ => unsigned.parse().ok()?,
    };
    let is_clear =
        float == Float::F64 || float.round(value.next_down()) == float.round(value.next_up());
    let sign = u64::from(unsigned.len() < text.len()) * float.sign_bit();
    (is_clear || value == 0.0).then(|| (sign | float.round(value), digits))
}

fn parse_decimal(text: &str, float: Float) -> Option<(u64, Digits)> {
    let value = unsigned(text)?;
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let digits = Digits {
        significant: significant_digits(mantissa).count() as u32,
        last_place: exponent.parse::<i16>().map_or(0, i32::from) - decimals as i32,
    };

    // Rounding the f64 again is right unless it has landed on a tie. Then the digits decide.
    let (below, above) = (float.round(value.next_down().max(0.0)), float.round(value.next_up()));
    if float == Float::F64 || below == above {
        return Some((float.round(value), digits));
    }
    let exact = format!("{value:.200e}");
    let padded = significant_digits(mantissa).chain(std::iter::repeat(b'0'));
    let exact = significant_digits(&exact[..202]).chain(std::iter::repeat(b'0'));
    let count = mantissa.len().max(201);
    let is_tie = value % float.ulp(value) == float.ulp(value) / 2.0;
    let bits = match padded.take(count).cmp(exact.take(count)) {
        Ordering::Less if is_tie => below,
        Ordering::Greater if is_tie => above,
        _ => float.round(value),
    };
    Some((bits, digits))
}

fn significant_digits(mantissa: &str) -> impl Iterator<Item = u8> {
    mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0')
}

fn parse_hex_float(text: &str, float: Float) -> Option<u64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let mut exponent =
        i64::from(exponent.strip_suffix('f').unwrap_or(exponent).parse::<i32>().ok()?);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    exponent -= 4 * fraction.len() as i64;
    let mut significand = 0_u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // Far below the last place, all that counts is whether anything is there.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(float.round_scaled(false, significand, exponent.clamp(-9999, 9999) as i32))
}
