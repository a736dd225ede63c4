//! The arrays in a function's frame.
//!
//! NVIDIA's compiler puts them all in one variable, its *depot*, and points at each by adding a constant
//! to `%SP` or `%SPL`. So an array ends where the next such constant is.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::form::address::LOCAL;
use crate::form::program::Value;
use crate::form::site::{Array, Base};

#[derive(Default)]
pub(super) struct Depot {
    /// In the frame.
    pub offsets: Range<u64>,
    /// The registers that point at each array, by its offset in the depot.
    pub pointers: BTreeMap<u64, Vec<Value>>,
}

impl Depot {
    pub const NAME: &str = "__local_depot";
    pub const POINTERS: [&str; 2] = ["%SP", "%SPL"];

    /// Adds its arrays to a program's, and gives the registers that point at them.
    pub fn divide(mut self, arrays: &mut Vec<Array>) -> Vec<(Value, Base)> {
        let (Range { start, mut end }, mut seeds) = (self.offsets, Vec::new());
        self.pointers.retain(|&offset, _| offset < end - start);
        for (offset, registers) in self.pointers.into_iter().rev() {
            seeds.extend(
                registers.into_iter().map(|register| (register, Base::Array(arrays.len()))),
            );
            arrays.push(Array { name: None, window: LOCAL, offsets: start + offset..end });
            end = start + offset;
        }
        seeds
    }
}
