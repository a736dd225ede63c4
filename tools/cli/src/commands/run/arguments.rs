//! A kernel's arguments, from the command line or from a recorded launch.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mufu_files::array::{Layout, Reader, TextOptions};
use mufu_files::launch::{Buffer, StoredArgument, StoredTensorMap};
use mufu_numbers::Type;
use mufu_replay::{Argument, Kernel, Parameter, TensorMap};
use mufu_toolkit::{CompiledKernel, Declared};

use super::values::{hex_bytes, named_type, stated_type, types, value, whole_array};

/// The most bytes in one array.
const ARRAY_LIMIT_GB: u64 = 16;

/// An array that the command line names.
pub struct Array {
    pub buffer: Buffer,
    pub layout: Layout,
}

fn check_count(kernel: &Kernel, given: usize) -> Result<()> {
    let (name, wanted) = (kernel.name(), kernel.parameters().len());
    ensure!(given == wanted, "{name} takes {wanted} argument(s), not {given}");
    Ok(())
}

/// Any scratch memory is added to the `buffers`.
pub fn recorded(
    kernel: &Kernel,
    stored: &[StoredArgument],
    buffers: &mut Vec<Buffer>,
) -> Result<Vec<Argument>> {
    check_count(kernel, stored.len())?;
    let argument =
        |(index, (stored, parameter)): (usize, (&StoredArgument, &Parameter))| match stored {
            &StoredArgument::Buffer { buffer, offset, tensor_map: None } => {
                Ok(Argument::Buffer { index: buffer, offset })
            }
            &StoredArgument::Buffer { buffer, offset, tensor_map: Some(ref stored) } => {
                let StoredTensorMap {
                    element,
                    shape,
                    strides,
                    box_shape,
                    steps,
                    swizzle,
                    fill,
                    corners,
                } = *stored.clone();
                let map =
                    TensorMap { element, shape, strides, box_shape, steps, swizzle, fill, corners };
                Ok(Argument::TensorMap { index: buffer, offset, map: map.into() })
            }
            &StoredArgument::Scratch { scratch } => {
                buffers.push(Buffer {
                    ty: Type::Unsigned { bits: 8 },
                    bytes: vec![0; scratch as usize],
                });
                Ok(Argument::Buffer { index: buffers.len() - 1, offset: 0 })
            }
            StoredArgument::Bits { bits } => {
                hex_bytes(bits, parameter.size).with_context(|| format!("argument {index}"))
            }
        };
    stored.iter().zip(kernel.parameters()).enumerate().map(argument).collect()
}

/// The arguments, and for each the array that it points to, if any. An array's buffer has the index of
/// the first argument that names it.
pub fn typed(
    CompiledKernel { kernel, declared, .. }: &CompiledKernel,
    texts: &[String],
) -> Result<(Vec<Argument>, Vec<Option<Array>>)> {
    check_count(kernel, texts.len())?;
    let one = |index: usize| -> Result<_> {
        let (text, declared, size) =
            (&texts[index], declared[index], kernel.parameters()[index].size);
        Ok(match array(text)? {
            None => (value(text, declared, size)?, None),
            Some(array) if !declared.takes_an_address(size) => {
                (whole_array(array.buffer, declared, size)?, None)
            }
            Some(array) if array.layout.shape.is_empty() && declared != Declared::Pointer => {
                bail!(
                    "an array with no axes may be meant as a value, and the PTX does not tell; give the number, or an array with one axis"
                )
            }
            array => (Argument::Buffer { index, offset: 0 }, array),
        })
    };
    (0..texts.len()).map(|index| one(index).with_context(|| format!("argument {index}"))).collect()
}

/// `zeros:TYPE:COUNT`, `FILE` or `TYPE:FILE`; `None` for anything else.
pub fn array(text: &str) -> Result<Option<Array>> {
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
        Reader::open_for_a_kernel(
            Path::new(file),
            ty,
            TextOptions { column: None, bare_hex: false },
        )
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
    // An array in Fortran order stays so, as it does when CuPy copies it to a card.
    let layout = reader.layout.clone();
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
