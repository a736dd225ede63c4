//! The arguments that a kernel takes by value.

use anyhow::{Context, Result, bail, ensure};
use mufu_files::launch::Buffer;
use mufu_numbers::Type;
use mufu_replay::{self as replay, Argument};
use mufu_toolkit::Declared;

use super::stored::hex_bytes;

/// The unsigned types are first, since a reader of floats takes their bits too.
pub fn types() -> impl Iterator<Item = Type> {
    let widths = [8, 16, 32, 64];
    let integers = widths
        .map(|bits| Type::Unsigned { bits })
        .into_iter()
        .chain(widths.map(|bits| Type::Signed { bits }));
    integers.chain([Type::F16, Type::Bf16, Type::F32, Type::F64, Type::E4m3, Type::E5m2])
}

pub fn named_type(name: &str) -> Option<Type> {
    let name =
        name.replace("float", "f").replace("uint", "u").replace("int", "s").replace('i', "s");
    types().find(|ty| ty.to_string() == name)
}

pub fn stated_type(text: &str) -> (Option<Type>, &str) {
    let parts = text.split_once(':').and_then(|(ty, rest)| Some((Some(named_type(ty)?), rest)));
    parts.unwrap_or((None, text))
}

fn number_type(ty: replay::Type) -> Option<Type> {
    named_type(&ty.to_string())
}

/// Whether a parameter can take the bytes of a number of this type.
fn fits(ty: Type, declared: Declared, size: usize) -> bool {
    let is_integer = matches!(ty, Type::Signed { .. } | Type::Unsigned { .. });
    let own_float = |own| number_type(own).filter(|own| own.float().is_some());
    ty.size() == size
        && match declared {
            Declared::Number(own) => own_float(own).map_or(is_integer, |own| own == ty),
            Declared::Pointer | Declared::Integer => is_integer,
            Declared::Structure | Declared::Bits => true,
        }
}

/// An array for a parameter that is no pointer.
pub fn whole_array(
    Buffer { ty, bytes }: Buffer,
    declared: Declared,
    size: usize,
) -> Result<Argument> {
    let is_whole =
        bytes.len() == size && (declared == Declared::Structure || fits(ty, declared, size));
    ensure!(
        is_whole,
        "the kernel takes {}, not an array of {} {ty}",
        declared.describe(size),
        bytes.len() / ty.size()
    );
    Ok(Argument::Bytes(bytes))
}

/// `null`, bits, `NUMBER` or `TYPE:NUMBER`. For an untyped parameter, a number with a point is a float.
pub fn value(text: &str, declared: Declared, size: usize) -> Result<Argument> {
    let ((stated, number), takes) = (stated_type(text), declared.describe(size));
    if number == "null" {
        ensure!(declared.takes_an_address(size), "the kernel takes {takes}, not a pointer");
        return Ok(Argument::Bytes(vec![0; size]));
    }
    if number.starts_with("0x") && !number.contains(['p', 'P']) {
        if let Some(ty) = stated.filter(|ty| !matches!(ty, Type::Unsigned { .. })) {
            ensure!(fits(ty, declared, size), "the kernel takes {takes}, not one of type {ty}");
        }
        return hex_bytes(number, size);
    }
    let (is_whole, bits) = (number.parse::<i128>().is_ok(), 8 * size as u32);
    let ty = match (stated, declared, size) {
        (Some(stated), ..) => stated,
        (None, Declared::Structure, _) | (None, Declared::Bits, 2) => {
            bail!(
                "the kernel takes {takes}; state the number's type, as in f16:{number}, or give the bits in hex"
            )
        }
        (None, Declared::Number(float), _) if float.is_float() => {
            number_type(float).context("the kernel takes an unknown float")?
        }
        (None, Declared::Bits, 4) if !is_whole => Type::F32,
        (None, Declared::Bits, 8) if !is_whole => Type::F64,
        _ if number.starts_with('-') => Type::Signed { bits },
        _ => Type::Unsigned { bits },
    };
    ensure!(
        size <= 8 && fits(ty, declared, size),
        "the kernel takes {takes}, not one of type {ty}"
    );
    let bits = mufu_numbers::parse(number, ty, false)
        .with_context(|| format!("`{number}` is no {ty}"))?
        .bits;
    ensure!(
        declared != Declared::Number(replay::Type::Pred) || bits <= 1,
        "a bool is 0 or 1, not {number}"
    );
    Ok(Argument::Bytes(bits.to_le_bytes()[..size].into()))
}
