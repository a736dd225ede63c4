//! The rows of one box, and where each lies in its tensor and in shared memory.

use std::ops::Range;

use super::swizzled;
use crate::error::{Error, Result};
use crate::form::tensor_copy::{FILLING_NAN, TensorCopy};
use crate::form::types::Type;
use crate::tensor_map::{TensorMap, UNIT};

pub(crate) struct TensorBox {
    pub map: TensorMap,
    pub ty: Type,
    pub row_bytes: usize,
    /// The bytes of each row that are within the tensor's last axis. A card stores whole units of 16 bytes, so
    /// a store's may end beyond that axis.
    pub inside: Range<usize>,
    /// For each row, the generic address of those; `None` if it is beyond an edge.
    pub rows: Vec<Option<u64>>,
}

impl TensorBox {
    /// `start` and `offsets` have the outermost axis first.
    pub fn new(
        copy: &TensorCopy,
        (map, address): (TensorMap, u64),
        start: &[i64],
        offsets: &[i64],
    ) -> Result<Self> {
        let (ty, (&first, outer)) =
            (map.ty().expect("the map is checked"), start.split_last().expect("it has an axis"));
        let (size, last) = (ty.size() as i64, outer.len());
        if (map.shape.len(), map.corners.is_some()) != (copy.rank, copy.is_im2col) {
            return Err(Error::fault(
                "the copy and its tensor map differ in their number of axes, or in being im2col",
            ));
        } else if first * size % UNIT as i64 != 0 {
            return Err(Error::fault(format!(
                "a box starts at {first} along the last axis, which is no multiple of 16 bytes"
            )));
        } else if !copy.is_load() && start.iter().any(|&coordinate| coordinate < 0) {
            return Err(Error::fault(format!("a box that is stored cannot start at {start:?}")));
        }
        let row_bytes = map.box_shape[map.box_shape.len() - 1] as i64 * size;
        let axis_bytes = (map.shape[last] * size as u64).next_multiple_of(if copy.is_load() {
            1
        } else {
            UNIT as u64
        });
        let [from, to] =
            [0, axis_bytes as i64].map(|edge| (edge - first * size).clamp(0, row_bytes));

        let (mut position, mut rows) = (outer.to_vec(), Vec::new());
        let limits = Vec::from_iter((0..last).map(|axis| limits(&map, axis, outer[axis])));
        if !position.iter().zip(&limits).all(|(position, limits)| limits.contains(position)) {
            return Err(Error::fault(format!(
                "a filter cannot start at {start:?}, which is beyond its tensor map's corners"
            )));
        }
        for _ in 0..map.rows() {
            let mut row = (from < to).then(|| address.wrapping_add_signed(first * size + from));
            for (axis, &own) in position.iter().enumerate() {
                let coordinate =
                    own + axis.checked_sub(1).and_then(|i| offsets.get(i)).unwrap_or(&0);
                let is_inside = (0..map.shape[axis] as i64).contains(&coordinate);
                row = row
                    .filter(|_| is_inside)
                    .map(|row| row.wrapping_add_signed(coordinate.wrapping_mul(map.strides[axis])));
            }
            rows.push(row);
            for axis in (0..last).rev() {
                position[axis] += map.steps[axis] as i64;
                if limits[axis].contains(&position[axis]) {
                    break;
                }
                position[axis] = limits[axis].start;
            }
        }
        Ok(Self {
            map,
            ty,
            row_bytes: row_bytes as usize,
            inside: from as usize..to as usize,
            rows,
        })
    }

    /// All of them, whether or not they are inside the tensor.
    pub fn bytes(&self) -> usize {
        self.rows.len() * self.row_bytes
    }

    /// The bytes from one row to the next in shared memory.
    fn pitch(&self) -> usize {
        self.row_bytes.max(self.map.swizzle as usize)
    }

    /// The bytes of shared memory that it spreads over.
    pub fn extent(&self) -> usize {
        self.rows.len() * self.pitch()
    }

    /// How far each of its units lies from the tile's start, which is at this address.
    pub fn units(&self, tile: u64) -> impl Iterator<Item = usize> {
        let (tile, span, row_bytes) = (tile as u32, self.map.swizzle as u32, self.row_bytes);
        let plain = (0..self.extent())
            .step_by(self.pitch())
            .flat_map(move |row| (row..row + row_bytes).step_by(UNIT));
        plain.map(move |offset| (swizzled(tile + offset as u32, span, 0) - tile) as usize)
    }

    /// The runs of bytes that those make.
    pub fn runs(&self, tile: u64) -> Vec<Range<usize>> {
        match self.extent() == self.bytes() {
            true => Vec::from_iter(Some(0..self.extent())),
            false => self.units(tile).map(|offset| offset..offset + UNIT).collect(),
        }
    }

    /// Its bytes as they are beyond the edges.
    pub fn filling(&self) -> Vec<u8> {
        let half = if self.map.fill == "nan" { FILLING_NAN } else { 0 };
        vec![half.to_le_bytes(); self.bytes() / 2].into_flattened()
    }

    /// A load rounds each tf32 to nearest even.
    pub fn convert(&self, loaded: &mut [u8]) {
        for element in loaded.as_chunks_mut().0.iter_mut().take_while(|_| self.ty == Type::Tf32) {
            let bits = u32::from_le_bytes(*element);
            let rounded = if f32::from_bits(bits).is_nan() {
                i32::MAX as u32
            } else {
                bits + 0xfff + (bits >> 13 & 1)
            };
            *element = (rounded >> 13 << 13).to_le_bytes();
        }
    }
}

/// The coordinates that a box runs through along an outer axis. In im2col, the images go on without end.
fn limits(map: &TensorMap, axis: usize, start: i64) -> Range<i64> {
    match (&map.corners, axis) {
        (None, _) => start..start + map.box_shape[axis] as i64,
        (Some(_), 0) => start..i64::MAX,
        (Some([lower, upper]), _) => lower[axis - 1]..map.shape[axis] as i64 + upper[axis - 1],
    }
}
