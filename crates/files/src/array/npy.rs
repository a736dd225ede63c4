//! The header of a NumPy `.npy` file.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use mufu_numbers::Type;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::layout::Layout;

/// Limits on a header, far above what NumPy writes for a plain array.
const MAX_BYTES: u32 = 4096;
const MAX_BRACKETS: usize = 8;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// The kind of dtype that holds a type's values, or its bits where NumPy has none that does.
fn kind(ty: Type) -> TypeChar {
    match ty {
        Type::F16 | Type::F32 | Type::F64 | Type::F64High => TypeChar::Float,
        Type::Signed { .. } => TypeChar::Int,
        _ => TypeChar::Uint,
    }
}

fn dtype_name(kind: TypeChar, width: u64) -> Option<String> {
    match kind {
        TypeChar::Float => Some(format!("float{width}")),
        TypeChar::Int => Some(format!("int{width}")),
        TypeChar::Uint => Some(format!("uint{width}")),
        _ => None,
    }
}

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

    let header =
        NpyHeader::from_reader(&bytes[..]).context("the header is damaged; save it again")?;
    let DType::Plain(dtype) = header.dtype() else {
        bail!("the dtype is structured; save one field as a plain array");
    };
    let as_bits = dtype.type_char() != kind(ty);
    let width = 8 * dtype.size_field();
    let wanted = 8 * ty.size() as u64;
    if width != wanted || as_bits && dtype.type_char() != TypeChar::Uint {
        let found = dtype_name(dtype.type_char(), width).unwrap_or_else(|| dtype.to_string());
        let own = dtype_name(kind(ty), wanted).filter(|_| kind(ty) != TypeChar::Uint);
        let cast = own.map(|own| format!("cast values with .astype(numpy.{own}), or "));
        let cast = cast.unwrap_or_default();
        bail!(
            "the dtype is {found}, but the operation takes {ty}; \
             {cast}save bits with .view(numpy.uint{wanted})"
        );
    }
    let shape = header.shape().to_vec();
    let fits = shape.iter().try_fold(wanted, |bits, &extent| bits.checked_mul(extent.max(1)));
    ensure!(fits.is_some(), "the header's shape is impossibly large; save it again");
    let long_axes = shape.iter().filter(|&&extent| extent > 1).count();
    let fortran_order = header.order() == Order::Fortran && long_axes > 1;
    let big_endian = dtype.endianness() == Endianness::Big;
    Ok((Layout { shape, fortran_order, big_endian, as_bits }, size.into()))
}

pub(super) fn header(layout: &Layout, ty: Type) -> Result<Vec<u8>> {
    let endianness = if layout.big_endian { '>' } else { '<' };
    let kind = if layout.as_bits { TypeChar::Uint } else { kind(ty) };
    let dtype = format!("{endianness}{}{}", kind.to_str(), ty.size()).parse()?;
    let order = if layout.fortran_order { Order::Fortran } else { Order::C };
    let options = WriteOptions::new_header_only().dtype(DType::Plain(dtype));
    Ok(options.shape(&layout.shape).order(order).writer(Vec::new()).write_header_only()?)
}
