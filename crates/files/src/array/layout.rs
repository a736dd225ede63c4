//! The kinds of array file, and how one lays out its elements.

use std::path::Path;

/// The elements that are read and written at once.
pub const CHUNK: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Npy,
    Bin,
    Text,
}

impl Kind {
    pub fn of(path: &Path) -> Self {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("npy") => Self::Npy,
            Some(extension) if extension.eq_ignore_ascii_case("bin") => Self::Bin,
            _ => Self::Text,
        }
    }
}

/// Whether a file of this name is a NumPy array, which can keep Fortran order.
pub fn is_npy(path: &Path) -> bool {
    Kind::of(path) == Kind::Npy
}

/// How a file lays out its elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub shape: Vec<u64>,
    /// The first index varies fastest.
    pub fortran_order: bool,
    pub(super) big_endian: bool,
    /// It holds floats as unsigned integers, though NumPy has a dtype for them.
    pub(super) as_bits: bool,
}

impl Layout {
    pub(super) fn flat(len: u64) -> Self {
        Self { shape: vec![len], fortran_order: false, big_endian: false, as_bits: false }
    }

    pub fn elements(&self) -> u64 {
        self.shape.iter().product()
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
