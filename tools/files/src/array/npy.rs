//! The header of a NumPy `.npy` file.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use mufu::Format;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::Layout;

/// Limits on a header, far above what NumPy writes for a plain array.
const MAX_BYTES: u32 = 4096;
const MAX_BRACKETS: usize = 8;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// Whether NumPy has a float for this format.
pub(super) fn has_float(format: Format) -> bool {
    matches!(format, Format::F16 | Format::F32 | Format::F64)
}

/// Reads the header, and gives its size in bytes.
pub(super) fn read_header(file: &mut impl Read, format: Format) -> Result<(Layout, u64)> {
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
    let floats = dtype.type_char() == TypeChar::Float;
    let width = 8 * dtype.size_field();
    let wanted = 8 * format.size() as u64;
    if width != wanted || !(dtype.type_char() == TypeChar::Uint || floats && has_float(format)) {
        let found = match dtype.type_char() {
            TypeChar::Float => format!("float{width}"),
            TypeChar::Int => format!("int{width}"),
            TypeChar::Uint => format!("uint{width}"),
            _ => dtype.to_string(),
        };
        let cast = format!("cast values with .astype(numpy.float{wanted}), or ");
        let cast = if has_float(format) { cast.as_str() } else { "" };
        bail!(
            "the dtype is {found}, but the operation takes {format}; \
             {cast}save bits with .view(numpy.uint{wanted})"
        );
    }
    let shape = header.shape().to_vec();
    let fits = shape.iter().try_fold(wanted, |bits, &extent| bits.checked_mul(extent.max(1)));
    ensure!(fits.is_some(), "the header's shape is impossibly large; save it again");
    let long_axes = shape.iter().filter(|&&extent| extent > 1).count();
    let fortran_order = header.order() == Order::Fortran && long_axes > 1;
    let big_endian = dtype.endianness() == Endianness::Big;
    Ok((Layout { shape, fortran_order, big_endian, floats }, size.into()))
}

pub(super) fn header(layout: &Layout, format: Format) -> Vec<u8> {
    let order = if layout.big_endian { '>' } else { '<' };
    let kind = if layout.floats { 'f' } else { 'u' };
    let fortran = if layout.fortran_order { "True" } else { "False" };
    let shape: String = layout.shape.iter().map(|extent| format!("{extent}, ")).collect();
    let size = format.size();
    let text = format!(
        "{{'descr': '{order}{kind}{size}', 'fortran_order': {fortran}, 'shape': ({shape}), }}"
    );
    // The data starts at a multiple of 64 bytes.
    let width = (text.len() + 11).next_multiple_of(64) - 11;
    [MAGIC, &[1, 0], &(width as u16 + 1).to_le_bytes(), format!("{text:width$}\n").as_bytes()]
        .concat()
}
