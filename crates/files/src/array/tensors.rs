//! One tensor of a `.safetensors` file.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use mufu_numbers::Type;
use safetensors::Dtype as Stored;
use safetensors::tensor::{Metadata, TensorInfo};

use super::binary::{self, Words};
use super::dtype::{Class, Dtype};
use super::layout::Layout;
use super::location::Location;

const HEADER_LIMIT_MB: u64 = 16;

const CLASSES: [(Stored, Class); 17] = [
    (Stored::BOOL, Class::Bool),
    (Stored::C64, Class::Complex),
    (Stored::F16, Class::Float),
    (Stored::F32, Class::Float),
    (Stored::F64, Class::Float),
    (Stored::BF16, Class::Bfloat),
    (Stored::F8_E4M3, Class::E4m3),
    (Stored::F8_E5M2, Class::E5m2),
    (Stored::F4, Class::E2m1),
    (Stored::I8, Class::Int),
    (Stored::I16, Class::Int),
    (Stored::I32, Class::Int),
    (Stored::I64, Class::Int),
    (Stored::U8, Class::Uint),
    (Stored::U16, Class::Uint),
    (Stored::U32, Class::Uint),
    (Stored::U64, Class::Uint),
];

fn dtypes() -> impl Iterator<Item = (Stored, Dtype)> {
    let with_bits =
        |(stored, class): (Stored, _)| (stored, Dtype { class, bits: stored.bitsize() as u64 });
    CLASSES.into_iter().map(with_bits)
}

/// The header, and where the data starts. The library's own reader wants the whole file in memory.
fn read_header(mut file: &File) -> Result<(Metadata, u64)> {
    const FOREIGN: &str = "not a .safetensors file, or one that is cut off in its header";
    let (mut size, length) = ([0; 8], file.metadata()?.len());
    file.read_exact(&mut size).ok().context(FOREIGN)?;
    let size = u64::from_le_bytes(size);
    ensure!(size <= length.saturating_sub(8), FOREIGN);
    ensure!(size <= HEADER_LIMIT_MB << 20, "the header is over the limit of {HEADER_LIMIT_MB} MB");
    let mut json = vec![0; size as usize];
    file.read_exact(&mut json)?;
    let metadata: Metadata =
        serde_json::from_slice(&json).context("the header is damaged; save it again")?;
    let (found, wanted) = (length - 8 - size, metadata.data_len() as u64);
    ensure!(
        found >= wanted,
        "the file is cut off after {found} of its {wanted} bytes of data; save or copy it again"
    );
    ensure!(found == wanted, "more data follows its tensors; save it again");
    Ok((metadata, 8 + size))
}

pub(super) fn open(file: File, location: &Location, ty: Type) -> Result<(Layout, Words)> {
    let (metadata, data_start) = read_header(&file)?;
    let names = metadata.offset_keys();
    let tensor = metadata.info(location.choose(&names)?).expect("the name is one of the header's");
    let Some((_, dtype)) = dtypes().find(|(stored, _)| *stored == tensor.dtype) else {
        bail!(
            "the dtype is {}, but the operation takes {ty}; {}",
            tensor.dtype,
            Dtype::cast_to(ty)
        );
    };
    let shape = tensor.shape.iter().map(|&extent| extent as u64).collect();
    let layout = dtype.elements_of(ty, Layout::in_c_order(shape))?;
    Ok((layout, Words::new(file, data_start + tensor.data_offsets.0 as u64)))
}

/// The start of a file of one tensor, which is named `result` unless the location names it.
pub(super) fn header(
    location: &Location,
    result: &str,
    layout: &Layout,
    ty: Type,
) -> Result<Vec<u8>> {
    let name = location.name.as_deref().unwrap_or(result);
    ensure!(!name.is_empty() && name != "__metadata__", "`{name}` cannot name a tensor");
    // `FILE:NAME` reads as if it added to the file.
    let existing = binary::open(&location.file).and_then(|file| read_header(&file));
    if let (Some(_), Ok((metadata, _))) = (&location.name, existing) {
        let has_others = metadata.offset_keys().iter().any(|other| other != name);
        ensure!(!has_others, "it holds other tensors, which would be lost; write a new file");
    }

    let (dtype, shape) = match (ty.lanes(), &layout.unpaired_shape) {
        (1, _) if layout.as_bits && Dtype::of_lane(ty).class != Class::Bfloat => {
            (Dtype::of_bits(ty), layout.shape.clone())
        }
        (1, _) => (Dtype::of_lane(ty), layout.shape.clone()),
        (_, Some(shape)) => (Dtype::of_lane(ty), shape.clone()),
        (_, None) => (Dtype::of_lane(ty), [&layout.shape[..], &[2]].concat()),
    };
    let stored = dtypes().find(|(_, other)| *other == dtype);
    let tensor = TensorInfo {
        dtype: stored.with_context(|| format!("the format has no type for {ty}"))?.0,
        shape: shape.into_iter().map(|extent| extent as usize).collect(),
        data_offsets: (0, layout.elements() as usize * ty.size()),
    };
    let mut json = serde_json::to_vec(&Metadata::new(None, vec![(name.into(), tensor)])?)?;
    // Readers that map the file want the data aligned.
    json.resize(json.len().next_multiple_of(8), b' ');
    Ok([&(json.len() as u64).to_le_bytes()[..], &json].concat())
}
