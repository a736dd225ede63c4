//! A kernel's buffer against the one that a card left.

use mufu_files::launch::Buffer;
use serde::Serialize;

use crate::differences::Differences;

#[derive(Serialize)]
pub struct BufferComparison {
    pub buffer: usize,
    #[serde(rename = "type")]
    pub ty: String,
    pub elements: u64,
    pub differences: Differences,
    /// The elements that are NaN on both sides, with other bits. They count as equal, since the
    /// assembler may change a NaN's bits.
    pub other_nans: u64,
}

impl BufferComparison {
    pub fn of(buffer: usize, model: &Buffer, observed: &Buffer) -> Self {
        let (ty, name, mut differences, mut other_nans) =
            (model.ty, format!("buffer {buffer}"), Differences::default(), 0);
        for (index, (ours, theirs)) in (0..).zip(model.elements().zip(observed.elements())) {
            match (ours == theirs, ty.is_nan(ours) && ty.is_nan(theirs)) {
                (true, _) => (),
                (_, true) => other_nans += 1,
                _ => differences.add_element(&name, index, ty, [ours, theirs]),
            }
        }
        Self {
            buffer,
            ty: ty.to_string(),
            elements: model.elements().len() as u64,
            differences,
            other_nans,
        }
    }
}
