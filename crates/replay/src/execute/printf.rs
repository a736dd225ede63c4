//! Device `printf`, whose arguments lie in memory one after another, each aligned to its size.

use fish_printf::{Arg, printf_c_locale};

use super::memory::Memory;
use crate::error::{Error, Result};

/// The most characters that a width or a precision may ask for.
const WIDEST: i64 = 4096;

/// The text that one thread prints, and the number of arguments that it took.
pub(super) fn format(
    memory: &mut Memory,
    lane: usize,
    format: u64,
    mut next: u64,
) -> Result<(String, u64)> {
    let (format, mut printed, mut count) = (memory.string(lane, format)?, String::new(), 0);
    let mut argument = |memory: &mut Memory, size: u64| {
        let address = next.checked_next_multiple_of(size).unwrap_or(0);
        (next, count) = (address.wrapping_add(size), count + 1);
        memory.read_one(lane, address, size as usize)
    };
    let mut rest = &format[..];
    while let Some((plain, after)) = rest.split_once('%') {
        let refusal = || Error::not_modelled(format!("the conversion %{after:.8} of printf"));
        let end = after.find(|c| !"#0- +.*123456789hlzjt".contains(c)).ok_or_else(refusal)?;
        let (options, conversion) = (&after[..end], char::from(after.as_bytes()[end]));
        let size = if options.contains(['l', 'z', 'j', 't']) { 8 } else { 4 };
        let unused_bits = 64 - ((8 * size) >> options.matches('h').count().min(2));

        let mut options = options.replace(char::is_alphabetic, "");
        while options.contains('*') {
            options = options.replacen('*', &(argument(memory, 4)? as i32).to_string(), 1);
        }
        let numbers =
            options.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        if numbers.into_iter().any(|digits| !digits.parse().is_ok_and(|n: i64| n <= WIDEST)) {
            return Err(Error::limit(format!("a field of printf is wider than {WIDEST}")));
        }
        let text;
        let value = match conversion {
            '%' => None,
            'd' | 'i' => {
                Some(Arg::SInt((argument(memory, size)? << unused_bits) as i64 >> unused_bits, 64))
            }
            'u' | 'o' | 'x' | 'X' => {
                Some(Arg::UInt(argument(memory, size)? << unused_bits >> unused_bits))
            }
            'p' => Some(Arg::UInt(argument(memory, 8)?)),
            'c' => Some(Arg::String(char::from(argument(memory, 4)? as u8).into())),
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
                Some(Arg::Float(f64::from_bits(argument(memory, 8)?)))
            }
            's' => {
                let address = argument(memory, 8)?;
                text = memory.string(lane, address)?;
                Some(Arg::Str(&text))
            }
            _ => return Err(refusal()),
        };
        printed += plain;
        let (specification, mut values) = (
            format!("%{options}{}", if conversion == 'c' { 's' } else { conversion }),
            Vec::from_iter(value),
        );
        printf_c_locale(&mut printed, &specification[..], &mut values).map_err(|_| refusal())?;
        rest = &after[end + 1..];
    }
    Ok((printed + rest, count))
}
