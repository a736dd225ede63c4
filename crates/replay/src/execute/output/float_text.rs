//! C's conversions of a float to text. The digits come from Rust's formatter, which rounds exactly.

const FRACTION_DIGITS: usize = 13;

/// `options` are the flags, the width and the precision, as in `-8.2`.
pub(crate) fn format(options: &str, conversion: char, x: f64) -> String {
    let (head, precision) = match options.split_once('.') {
        Some((head, digits)) => (head, Some(digits.parse().unwrap_or(0))),
        None => (options, None),
    };
    let (flags, width) =
        head.split_at(head.find(|c| ('1'..='9').contains(&c)).unwrap_or(head.len()));
    let (keeps_point, size) = (flags.contains('#'), x.abs());
    let (radix, (mut digits, exponent)) = match conversion.to_ascii_lowercase() {
        _ if !x.is_finite() => ("", (size.to_string().to_lowercase(), String::new())),
        'f' => ("", fixed(size, precision.unwrap_or(6))),
        'e' => ("", scientific(size, precision.unwrap_or(6))),
        'g' => ("", general(size, precision.unwrap_or(6).max(1), keeps_point)),
        _ => ("0x", hexadecimal(size, precision)),
    };
    if keeps_point && x.is_finite() && !digits.contains('.') {
        digits.push('.');
    }
    let plus = ["+", " "].into_iter().find(|&sign| flags.contains(sign));
    let sign = if x.is_sign_negative() { "-" } else { plus.unwrap_or("") };
    let (start, number) = (format!("{sign}{radix}"), digits + &exponent);
    let room = width.parse().unwrap_or(0_usize).saturating_sub(start.len() + number.len());
    let text = if flags.contains('-') {
        start + &number + &" ".repeat(room)
    } else if flags.contains('0') && x.is_finite() {
        start + &"0".repeat(room) + &number
    } else {
        " ".repeat(room) + &start + &number
    };
    if conversion.is_ascii_uppercase() { text.to_uppercase() } else { text }
}

/// The digits with their point, and the exponent with its letter.
type Parts = (String, String);

fn fixed(size: f64, decimals: usize) -> Parts {
    (format!("{size:.decimals$}"), String::new())
}

fn digits_and_power(size: f64, decimals: usize) -> (String, i32) {
    let text = format!("{size:.decimals$e}");
    let (digits, power) = text.split_once('e').expect("the format has an exponent");
    (digits.into(), power.parse().expect("it is a whole number"))
}

fn scientific(size: f64, decimals: usize) -> Parts {
    let (digits, power) = digits_and_power(size, decimals);
    (digits, format!("e{power:+03}"))
}

fn general(size: f64, significant: usize, keeps_zeros: bool) -> Parts {
    let (_, power) = digits_and_power(size, significant - 1);
    let (digits, exponent) = match (-4..significant as i32).contains(&power) {
        true => fixed(size, (significant as i32 - 1 - power) as usize),
        false => scientific(size, significant - 1),
    };
    (if keeps_zeros { digits } else { without_last_zeros(digits) }, exponent)
}

fn without_last_zeros(digits: String) -> String {
    match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').into(),
        false => digits,
    }
}

fn hexadecimal(size: f64, precision: Option<usize>) -> Parts {
    let (field, fraction) = (size.to_bits() >> 52, size.to_bits() & ((1 << 52) - 1));
    let power = if size == 0.0 { 0 } else { field.max(1) as i32 - 1023 };
    let kept = precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
    // The significand is below 2^53, so this quotient is exact.
    let significand = (u64::from(field != 0) << 52 | fraction) as f64;
    let rounded =
        (significand / (1_u64 << (4 * (FRACTION_DIGITS - kept))) as f64).round_ties_even();
    let mut digits = format!("{:01$x}", rounded as u64, kept + 1);
    if kept > 0 {
        digits.insert(1, '.');
    }
    let digits = match precision {
        Some(wanted) => digits + &"0".repeat(wanted - kept),
        None => without_last_zeros(digits),
    };
    (digits, format!("p{power:+}"))
}
