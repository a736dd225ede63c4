//! The header of a NumPy `.npy` file.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use mufu_numbers::Type;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::dtype::{Class, Dtype};
use super::layout::Layout;

/// Limits on a header, far above what NumPy writes for a plain array.
const MAX_BYTES: u32 = 4096;
const MAX_BRACKETS: usize = 8;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// The dtype that ml_dtypes saves for float8_e5m2. NumPy has none such, and neither has the parser.
const E5M2: &[u8] = b"'<f1'";

/// Reads the header, and gives its size in bytes.
pub(super) fn read_header(file: &mut impl Read, ty: Type) -> Result<(Layout, u64)> {
    let mut bytes = Vec::new();
    file.take(12).read_to_end(&mut bytes)?;
    ensure!(
        bytes.starts_with(MAGIC),
        "not a .npy file; numpy.save writes one, and raw words go in a .bin"
    );
    let size = match bytes[6..] {
        [1, _, a, b, _, _] => 10 + u32::from(u16::from_le_bytes([a, b])),
        [_, _, a, b, c, d] => u32::from_le_bytes([a, b, c, d]).saturating_add(12),
        _ => bail!("the file is cut off in its header; save it again"),
    };
    ensure!(
        size <= MAX_BYTES,
        "the header is over the limit of {MAX_BYTES} bytes; save a plain array"
    );
    file.take(size.saturating_sub(12).into()).read_to_end(&mut bytes)?;
    ensure!(bytes.len() == size as usize, "the file is cut off in its header; save it again");
    let brackets = bytes[10..].iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= MAX_BRACKETS, "the dtype is structured or nested; save a plain array");

    let e5m2_at = bytes.windows(E5M2.len()).position(|window| window == E5M2);
    if let Some(at) = e5m2_at {
        bytes[at..][..E5M2.len()].copy_from_slice(b"'|u1'");
    }
    let header =
        NpyHeader::from_reader(&bytes[..]).context("the header is damaged; save it again")?;
    let DType::Plain(plain) = header.dtype() else {
        bail!("the dtype is structured; save one field as a plain array");
    };
    let class = match (plain.type_char(), plain.size_field()) {
        _ if e5m2_at.is_some() => Class::E5m2,
        (TypeChar::Float, _) => Class::Float,
        (TypeChar::Int, _) => Class::Int,
        (TypeChar::Uint, _) => Class::Uint,
        (TypeChar::Bool, _) => Class::Bool,
        (TypeChar::Complex, _) => Class::Complex,
        // ml_dtypes saves its other types as raw bytes, so only the width is left to go by.
        (TypeChar::RawData, 2) => Class::Bfloat,
        (TypeChar::RawData, 1) => Class::E4m3,
        _ => bail!("the dtype is {plain}, but the operation takes {ty}; {}", Dtype::cast_to(ty)),
    };
    let shape = header.shape().to_vec();
    let long_axes = shape.iter().filter(|&&extent| extent > 1).count();
    let stored = Layout {
        fortran_order: header.order() == Order::Fortran && long_axes > 1,
        big_endian: plain.endianness() == Endianness::Big,
        ..Layout::in_c_order(shape)
    };
    let dtype = Dtype { class, bits: plain.size_field().saturating_mul(8) };
    Ok((dtype.elements_of(ty, stored)?, size.into()))
}

pub(super) fn header(layout: &Layout, ty: Type) -> Result<Vec<u8>> {
    let class = layout.made_of_parts.unwrap_or(Dtype::of_lane(ty)).class;
    let (kind, size, shape) = match (class, &layout.unpaired_shape) {
        _ if layout.as_bits => ('u', ty.size(), &layout.shape),
        (Class::Float, Some(shape)) if ty.lanes() == 2 => ('f', ty.size() / 2, shape),
        (Class::Float, _) if ty.lanes() == 1 => ('f', ty.size(), &layout.shape),
        (Class::Bool, _) => ('b', 1, &layout.shape),
        (Class::Complex, _) => ('c', 2 * ty.size(), &layout.shape),
        (Class::Int, _) => ('i', ty.size(), &layout.shape),
        _ => ('u', ty.size(), &layout.shape),
    };
    let endianness = if layout.big_endian { '>' } else { '<' };
    let dtype = format!("{endianness}{kind}{size}").parse()?;
    let order = if layout.fortran_order { Order::Fortran } else { Order::C };
    let options = WriteOptions::new_header_only().dtype(DType::Plain(dtype));
    Ok(options.shape(shape).order(order).writer(Vec::new()).write_header_only()?)
}

/// Checks that the `found` bytes after the header are the array's elements, and no more.
pub(super) fn check_length(layout: &Layout, ty: Type, found: u64) -> Result<()> {
    let (wanted, size) = (layout.elements(), ty.size() as u64);
    ensure!(
        found >= wanted * size,
        "the file is cut off after {} of its {wanted} values; save or copy it again",
        found / size
    );
    ensure!(
        found == wanted * size,
        "more data follows its {wanted} values; save one array in a file"
    );
    Ok(())
}
