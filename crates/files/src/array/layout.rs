//! How a file lays out its elements.

use super::dtype::{Class, Dtype};

/// The elements that are read and written at once.
pub const CHUNK: usize = 1 << 16;

/// How a file lays out its elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub shape: Vec<u64>,
    /// The first index varies fastest.
    pub fortran_order: bool,
    pub(super) big_endian: bool,
    /// It holds floats as unsigned integers, though NumPy has a dtype for them.
    pub(super) as_bits: bool,
    /// The shape in the file, if it has two neighbouring values for each element of an x2 type.
    pub(super) unpaired_shape: Option<Vec<u64>>,
    /// The file's dtype, if that is bool or complex, whose parts are then the elements.
    pub(super) made_of_parts: Option<Dtype>,
}

impl Layout {
    pub fn flat(len: u64) -> Self {
        Self::in_c_order(vec![len])
    }

    pub(super) fn in_c_order(shape: Vec<u64>) -> Self {
        Self {
            shape,
            fortran_order: false,
            big_endian: false,
            as_bits: false,
            unpaired_shape: None,
            made_of_parts: None,
        }
    }

    pub fn elements(&self) -> u64 {
        let is_complex = self.made_of_parts.is_some_and(|dtype| dtype.class == Class::Complex);
        self.shape.iter().product::<u64>() << u32::from(is_complex)
    }

    /// The index in C order of the element at this position in the file.
    pub fn c_index(&self, mut position: u64) -> u64 {
        if !self.fortran_order {
            return position;
        }
        self.shape.iter().fold(0, |index, &extent| {
            let coordinate = position % extent;
            position /= extent;
            index * extent + coordinate
        })
    }
}
