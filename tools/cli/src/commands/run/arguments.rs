//! A kernel's arguments, from the command line or from a recorded launch.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mufu_files::array::{Layout, Reader, TextOptions, align};
use mufu_files::launch::{Buffer, StoredArgument};
use mufu_numbers::Type;
use mufu_replay::{self as replay, Argument, Kernel, Parameter};

/// The most bytes in one array.
const ARRAY_LIMIT_GB: u64 = 16;

/// An array that the command line names.
pub struct Array {
    pub buffer: Buffer,
    pub layout: Layout,
}

/// The unsigned types are first, since a reader of floats takes their bits too.
fn types() -> impl Iterator<Item = Type> {
    let widths = [8, 16, 32, 64];
    let integers = widths
        .map(|bits| Type::Unsigned { bits })
        .into_iter()
        .chain(widths.map(|bits| Type::Signed { bits }));
    integers.chain([Type::F16, Type::Bf16, Type::F32, Type::F64, Type::E4m3, Type::E5m2])
}

fn named_type(name: &str) -> Option<Type> {
    let name =
        name.replace("float", "f").replace("uint", "u").replace("int", "s").replace('i', "s");
    types().find(|ty| ty.to_string() == name)
}

fn check_count(kernel: &Kernel, given: usize) -> Result<()> {
    let (name, wanted) = (kernel.name(), kernel.parameters().len());
    ensure!(given == wanted, "{name} takes {wanted} argument(s), not {given}");
    Ok(())
}

pub fn recorded(kernel: &Kernel, stored: &[StoredArgument]) -> Result<Vec<Argument>> {
    check_count(kernel, stored.len())?;
    let argument =
        |(index, (stored, parameter)): (usize, (&StoredArgument, &Parameter))| match stored {
            &StoredArgument::Buffer { buffer, offset } => {
                Ok(Argument::Buffer { index: buffer, offset })
            }
            StoredArgument::Bits { bits } => {
                hex_bytes(bits, parameter.size).with_context(|| format!("argument {index}"))
            }
        };
    stored.iter().zip(kernel.parameters()).enumerate().map(argument).collect()
}

fn hex_bytes(text: &str, size: usize) -> Result<Argument> {
    let digits = text.strip_prefix("0x").filter(|digits| !digits.is_empty());
    let digits: Option<Vec<_>> =
        digits.and_then(|digits| digits.chars().rev().map(|c| c.to_digit(16)).collect());
    let digits =
        digits.with_context(|| format!("`{text:.40}` is not bits in hex, such as 0x0300"))?;
    let mut bytes: Vec<_> =
        digits.chunks(2).map(|pair| (pair[0] + 16 * pair.get(1).unwrap_or(&0)) as u8).collect();
    ensure!(
        bytes.iter().skip(size).all(|&byte| byte == 0),
        "{text:.40} does not fit the {size} bytes that the kernel takes"
    );
    bytes.resize(size, 0);
    Ok(Argument::Bytes(bytes))
}

/// The arguments, and for each the array that it points to, if any. An array's buffer has the index of
/// the first argument that names it.
pub fn typed(kernel: &Kernel, texts: &[String]) -> Result<(Vec<Argument>, Vec<Option<Array>>)> {
    check_count(kernel, texts.len())?;
    let one = |(index, (text, parameter)): (usize, (&String, &Parameter))| {
        let argument = match array(text) {
            Ok(None) => value(text, parameter).map(|value| (value, None)),
            other => other.map(|array| (Argument::Buffer { index, offset: 0 }, array)),
        };
        argument.with_context(|| format!("argument {index}"))
    };
    texts.iter().zip(kernel.parameters()).enumerate().map(one).collect()
}

/// `zeros:TYPE:COUNT`, `FILE` or `TYPE:FILE`; `None` for anything else.
fn array(text: &str) -> Result<Option<Array>> {
    if let Some(rest) = text.strip_prefix("zeros:") {
        let parts =
            rest.split_once(':').and_then(|(ty, count)| named_type(ty).zip(count.parse().ok()));
        let names: Vec<_> = types().map(|ty| ty.to_string()).collect();
        let (ty, count) = parts.with_context(|| {
            format!("write zeros:TYPE:COUNT, with one of the types {}", names.join(", "))
        })?;
        return Ok(Some(Array { buffer: zeros(ty, count)?, layout: Layout::flat(count) }));
    }
    let (stated, file) = stated_type(text);
    if file == "null"
        || mufu_numbers::parse(file, Type::F64, false).is_ok()
        || file.starts_with("0x")
    {
        return Ok(None);
    }
    let open = |ty| {
        Reader::open(Path::new(file), ty, TextOptions { column: None, bare_hex: false })
            .map(|reader| (ty, reader))
    };
    let has_own_type = [".npy", ".npz", ".safetensors"]
        .iter()
        .any(|kind| file.to_ascii_lowercase().contains(kind));
    let (ty, mut reader) = match stated {
        Some(ty) => open(ty)?,
        None if has_own_type => {
            types().find_map(|ty| open(ty).ok()).map_or_else(|| open(Type::F32), Ok)?
        }
        None => bail!(
            "`{text}` is no number, and no file with a type of its own; for text or raw words, write f32:{text}"
        ),
    };
    let layout = align(std::slice::from_mut(&mut reader), false)?;
    let mut buffer = zeros(ty, layout.elements())?;
    let mut places = buffer.bytes.chunks_exact_mut(ty.size());
    while let chunk @ [_, ..] = &reader.next_chunk()?[..] {
        chunk
            .iter()
            .zip(places.by_ref())
            .for_each(|(bits, place)| place.copy_from_slice(&bits.to_le_bytes()[..ty.size()]));
    }
    Ok(Some(Array { buffer, layout }))
}

fn zeros(ty: Type, count: u64) -> Result<Buffer> {
    let size = count.saturating_mul(ty.size() as u64);
    ensure!(size <= ARRAY_LIMIT_GB << 30, "the array is over the limit of {ARRAY_LIMIT_GB} GB");
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).context("there is not enough memory for the array")?;
    bytes.resize(size as usize, 0);
    Ok(Buffer { ty, bytes })
}

fn stated_type(text: &str) -> (Option<Type>, &str) {
    let parts = text.split_once(':').and_then(|(ty, rest)| Some((Some(named_type(ty)?), rest)));
    parts.unwrap_or((None, text))
}

/// `null`, bits, `NUMBER` or `TYPE:NUMBER`. For an untyped parameter, a number with a point is a float.
fn value(text: &str, parameter: &Parameter) -> Result<Argument> {
    let ((stated, number), size) = (stated_type(text), parameter.size);
    match number {
        "null" => return Ok(Argument::Bytes(vec![0; 8])),
        _ if number.starts_with("0x") && !number.contains(['p', 'P']) => {
            return hex_bytes(number, size);
        }
        _ => ensure!(
            matches!(size, 1 | 2 | 4 | 8),
            "the kernel takes {size} bytes there; give their bits in hex"
        ),
    }
    let is_whole = number.parse::<i128>().is_ok();
    let ty = stated.unwrap_or(match (parameter.ty, size) {
        (Some(replay::Type::F32), _) => Type::F32,
        (Some(replay::Type::F64), _) => Type::F64,
        (None, 4) if !is_whole => Type::F32,
        (None, 8) if !is_whole => Type::F64,
        _ if number.starts_with('-') => Type::Signed { bits: 8 * size as u32 },
        _ => Type::Unsigned { bits: 8 * size as u32 },
    });
    let bits = mufu_numbers::parse(number, ty, false)
        .with_context(|| format!("`{number}` is no {ty}"))?
        .bits;
    Ok(Argument::Bytes(bits.to_le_bytes()[..ty.size()].into()))
}
