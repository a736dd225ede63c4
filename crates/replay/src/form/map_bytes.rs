//! Where a tensor map keeps each of its fields.
//!
//! The card's layout is opaque, and this one is mufu's own. The box lies where a driver's map has zeros,
//! so one of those is never taken for ours.

use super::types::Type::{self, *};

pub(crate) const TENSOR_MAP_BYTES: usize = 128;
pub(crate) const MOST_AXES: usize = 5;

/// These two are in the order of `tensormap.replace`.
#[rustfmt::skip]
pub(crate) const ELEMENTS: [(&str, Type); 13] = [
    ("u8", U8), ("u16", U16), ("u32", U32), ("s32", S32), ("u64", U64), ("s64", S64), ("f16", F16),
    ("f32", F32), ("f32.ftz", F32), ("f64", F64), ("bf16", Bf16), ("tf32", Tf32), ("tf32.ftz", Tf32),
];
pub(crate) const SWIZZLES: [u64; 4] = [0, 32, 64, 128];

/// A number, or one for each axis from the innermost on.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub offset: usize,
    pub ty: Type,
}

pub(crate) const ADDRESS: Field = Field { offset: 0, ty: U64 };
/// The innermost axis has none.
pub(crate) const STRIDES: Field = Field { offset: 8, ty: U64 };
pub(crate) const SHAPE: Field = Field { offset: 48, ty: U32 };
pub(crate) const STEPS: Field = Field { offset: 68, ty: U32 };
/// Less one.
pub(crate) const RANK: Field = Field { offset: 88, ty: U8 };
pub(crate) const ELEMENT: Field = Field { offset: 89, ty: U8 };
pub(crate) const INTERLEAVE: Field = Field { offset: 90, ty: U8 };
pub(crate) const SWIZZLE: Field = Field { offset: 91, ty: U8 };
pub(crate) const FILL: Field = Field { offset: 92, ty: U8 };
pub(crate) const IM2COL: Field = Field { offset: 93, ty: U8 };
pub(crate) const CORNERS: [Field; 2] =
    [Field { offset: 96, ty: U16 }, Field { offset: 102, ty: U16 }];
pub(crate) const BOX: Field = Field { offset: 108, ty: U32 };

impl Field {
    pub fn read(self, map: &[u8; TENSOR_MAP_BYTES], axis: usize) -> u64 {
        let bytes = &map[self.offset + axis * self.ty.size()..][..self.ty.size()];
        bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }

    pub fn write(self, map: &mut [u8; TENSOR_MAP_BYTES], axis: usize, value: u64) {
        let size = self.ty.size();
        map[self.offset + axis * size..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
}
