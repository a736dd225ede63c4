//! Device `printf`, whose arguments lie in memory one after another, each aligned to its size.

use fish_printf::{Arg, printf_c_locale};

use super::float_text;
use crate::error::{Error, Result};
use crate::execute::memory::spaces::Memory;

/// The most characters that a width or a precision may ask for.
const WIDEST: i64 = 4096;

/// The text that one thread prints, the number of arguments that it took, and the address after them.
pub(crate) fn format(
    memory: &mut Memory,
    lane: usize,
    format: u64,
    mut next: u64,
) -> Result<(String, u64, u64)> {
    let (format, mut printed, mut count) = (memory.string(lane, format)?, String::new(), 0);
    let mut argument = |memory: &mut Memory, size: u64| {
        let address = next.checked_next_multiple_of(size).unwrap_or(0);
        (next, count) = (address.wrapping_add(size), count + 1);
        memory.read_one(lane, address, size as usize)
    };
    let mut rest = &format[..];
    while let Some((plain, after)) = rest.split_once('%') {
        let refusal = || Error::not_modelled(format!("the conversion %{after:.8} of printf"));
        let end = after.find(|c| !"#0- +.*123456789hl".contains(c)).ok_or_else(refusal)?;
        let (options, conversion) = (&after[..end], char::from(after.as_bytes()[end]));
        // A card prints garbage after these, as it does after a size such as `z`.
        if options.contains("hh") || options.contains(".*") {
            return Err(refusal());
        }
        let size = if options.contains('l') { 8 } else { 4 };
        let unused_bits = 64 - ((8 * size) >> u32::from(options.contains('h')));

        let mut options = options.replace(char::is_alphabetic, "");
        while options.contains('*') {
            options = options.replacen('*', &(argument(memory, 4)? as i32).to_string(), 1);
        }
        let numbers =
            options.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        if numbers.into_iter().any(|digits| !digits.parse().is_ok_and(|n: i64| n <= WIDEST)) {
            return Err(Error::limit(format!("a field of printf is wider than {WIDEST}")));
        }
        (printed, rest) = (printed + plain, &after[end + 1..]);
        let text;
        let value = match conversion {
            '%' => None,
            'd' | 'i' => {
                Some(Arg::SInt((argument(memory, size)? << unused_bits) as i64 >> unused_bits, 64))
            }
            'u' | 'o' | 'x' | 'X' => {
                Some(Arg::UInt(argument(memory, size)? << unused_bits >> unused_bits))
            }
            'p' => Some(match argument(memory, 8)? {
                0 => Arg::Str("(nil)"),
                address => Arg::String(format!("{address:#x}")),
            }),
            'c' => Some(Arg::String(char::from(argument(memory, 4)? as u8).into())),
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
                printed +=
                    &float_text::format(&options, conversion, f64::from_bits(argument(memory, 8)?));
                continue;
            }
            's' => {
                let address = argument(memory, 8)?;
                text = if address == 0 { "(null)".into() } else { memory.string(lane, address)? };
                Some(Arg::Str(&text))
            }
            _ => return Err(refusal()),
        };
        let (specification, mut values) = (
            format!("%{options}{}", if matches!(conversion, 'c' | 'p') { 's' } else { conversion }),
            Vec::from_iter(value),
        );
        printf_c_locale(&mut printed, &specification[..], &mut values).map_err(|_| refusal())?;
    }
    Ok((printed + rest, count, next))
}
