//! A kernel's arguments, from the command line.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mufu_files::array::{Layout, Reader, TextOptions};
use mufu_files::launch::Buffer;
use mufu_numbers::Type;
use mufu_replay::Argument;
use mufu_toolkit::{CompiledKernel, Declared};

use super::stored::check_count;
use super::values::{named_type, stated_type, types, value, whole_array};

/// The most bytes in one array.
const ARRAY_LIMIT_GB: u64 = 16;

/// An array that the command line names.
pub struct Array {
    pub buffer: Buffer,
    pub layout: Layout,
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
    let mut elements = buffer.bytes.chunks_exact_mut(ty.size());
    while let chunk @ [_, ..] = &reader.next_chunk()?[..] {
        chunk
            .iter()
            .zip(elements.by_ref())
            .for_each(|(bits, element)| element.copy_from_slice(&bits.to_le_bytes()[..ty.size()]));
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
