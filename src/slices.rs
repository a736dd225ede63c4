//! The checks between a caller's slices and the loops' raw pointers.
#![allow(unsafe_code)]

use core::fmt;

use crate::format::Element;
use crate::machine::{Arrays, MAX_OPERANDS, MAX_RESULTS, pad};
use crate::operation::Operation;
use crate::simulator::Simulator;

/// Why slices do not fit an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MapError {
    /// The operation takes this many operands.
    Operands(usize),
    /// The operation gives this many results.
    Results(usize),
    /// The operation's elements have this many bytes.
    ElementSize(usize),
    /// The slices differ in length.
    Lengths,
    /// A result overlaps another array, and is not exactly an operand.
    Overlap,
}

impl Simulator<'_> {
    /// Evaluates `op` on each element. The slices hold floats, or their bits as unsigned integers.
    ///
    /// # Errors
    /// If the number of slices, their element size or their lengths do not fit.
    pub fn map<T: Element>(
        &self,
        op: &Operation,
        operands: &[&[T]],
        results: &mut [&mut [T]],
    ) -> Result<(), MapError> {
        let lengths = operands.iter().map(|s| s.len()).chain(results.iter().map(|s| s.len()));
        let len = check::<T>(op, operands.len(), results.len(), lengths)?;
        let arrays = pointers(operands, results, len);
        // SAFETY: counts, sizes and lengths are checked, and `&mut` slices overlap nothing.
        unsafe { op.model.array_loops.run(self.backend, self.rom, arrays) };
        Ok(())
    }

    /// Like [`map`](Self::map), for an operation with one result, which overwrites its `first`
    /// operand. `rest` are the other operands.
    ///
    /// # Errors
    /// If the number of slices, their element size or their lengths do not fit.
    pub fn map_in_place<T: Element>(
        &self,
        op: &Operation,
        first: &mut [T],
        rest: &[&[T]],
    ) -> Result<(), MapError> {
        let lengths = rest.iter().map(|s| s.len()).chain([first.len()]);
        let mut arrays = unset(check::<T>(op, 1 + rest.len(), 1, lengths)?);
        arrays.results[0] = first.as_mut_ptr().cast();
        arrays.operands[0] = arrays.results[0];
        for (pointer, slice) in arrays.operands[1..].iter_mut().zip(rest) {
            *pointer = slice.as_ptr().cast();
        }
        // SAFETY: counts, sizes and lengths are checked, and the result is exactly an operand.
        unsafe { op.model.array_loops.run(self.backend, self.rom, arrays) };
        Ok(())
    }

    /// Like [`map`](Self::map), on elements in the host's byte order, at any alignment.
    ///
    /// # Errors
    /// If the number of slices or their lengths do not fit.
    pub fn map_bytes(
        &self,
        op: &Operation,
        operands: &[&[u8]],
        results: &mut [&mut [u8]],
    ) -> Result<(), MapError> {
        check_counts(op, operands.len(), results.len())?;
        let (bytes, size) = (operands[0].len(), op.format.size());
        let mut lengths = operands.iter().map(|s| s.len()).chain(results.iter().map(|s| s.len()));
        if !bytes.is_multiple_of(size) || lengths.any(|other| other != bytes) {
            return Err(MapError::Lengths);
        }
        let arrays = pointers(operands, results, bytes / size);
        // SAFETY: counts and lengths are checked, and `&mut` slices overlap nothing.
        unsafe { op.model.array_loops.run(self.backend, self.rom, arrays) };
        Ok(())
    }

    /// Like [`map`](Self::map), on memory that another language owns. It need not be aligned.
    ///
    /// # Safety
    /// Each operand must be readable, and each result writable, for `len` elements of
    /// [`Format::size`](crate::Format::size) bytes.
    ///
    /// # Errors
    /// If the number of operands or results does not fit, or the arrays overlap. A result may be
    /// exactly an operand's array.
    pub unsafe fn map_raw(
        &self,
        op: &Operation,
        operands: &[*const u8],
        results: &[*mut u8],
        len: usize,
    ) -> Result<(), MapError> {
        check_counts(op, operands.len(), results.len())?;
        let overlap =
            |a: *const u8, b: *const u8| a.addr().abs_diff(b.addr()) < len * op.format.size();
        for (index, &result) in results.iter().enumerate() {
            if operands.iter().any(|&operand| operand != result && overlap(operand, result))
                || results[..index].iter().any(|&other| overlap(other, result))
            {
                return Err(MapError::Overlap);
            }
        }
        let arrays = Arrays { operands: pad(operands), results: pad(results), len };
        // SAFETY: counts and overlaps are checked, and the caller vouches for the memory.
        unsafe { op.model.array_loops.run(self.backend, self.rom, arrays) };
        Ok(())
    }
}

impl Operation {
    /// Evaluates slices with the silicon's ROM on the best back end; see [`Simulator::map`].
    pub fn map<T: Element>(
        &self,
        operands: &[&[T]],
        results: &mut [&mut [T]],
    ) -> Result<(), MapError> {
        Simulator::default().map(self, operands, results)
    }

    /// Overwrites the first operand with the result; see [`Simulator::map_in_place`].
    pub fn map_in_place<T: Element>(&self, first: &mut [T], rest: &[&[T]]) -> Result<(), MapError> {
        Simulator::default().map_in_place(self, first, rest)
    }
}

fn pointers<T>(operands: &[&[T]], results: &mut [&mut [T]], len: usize) -> Arrays {
    let mut arrays = unset(len);
    for (pointer, slice) in arrays.operands.iter_mut().zip(operands) {
        *pointer = slice.as_ptr().cast();
    }
    for (pointer, slice) in arrays.results.iter_mut().zip(results) {
        *pointer = slice.as_mut_ptr().cast();
    }
    arrays
}

fn unset(len: usize) -> Arrays {
    let (operands, results) = (core::ptr::null(), core::ptr::null_mut());
    Arrays { operands: [operands; MAX_OPERANDS], results: [results; MAX_RESULTS], len }
}

fn check_counts(op: &Operation, operands: usize, results: usize) -> Result<(), MapError> {
    if operands != op.operands.len() {
        Err(MapError::Operands(op.operands.len()))
    } else if results != op.results.len() {
        Err(MapError::Results(op.results.len()))
    } else {
        Ok(())
    }
}

/// The common length of slices that fit `op`.
fn check<T>(
    op: &Operation,
    operands: usize,
    results: usize,
    mut lengths: impl Iterator<Item = usize>,
) -> Result<usize, MapError> {
    check_counts(op, operands, results)?;
    if size_of::<T>() != op.format.size() {
        return Err(MapError::ElementSize(op.format.size()));
    }
    let len = lengths.next().unwrap_or(0);
    if lengths.all(|other| other == len) { Ok(len) } else { Err(MapError::Lengths) }
}

impl fmt::Display for MapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operands(count) => write!(f, "the operation takes {count} operand(s)"),
            Self::Results(count) => write!(f, "the operation gives {count} result(s)"),
            Self::ElementSize(size) => write!(f, "the operation's elements have {size} bytes"),
            Self::Lengths => write!(f, "the slices differ in length"),
            Self::Overlap => {
                write!(f, "a result overlaps another array, and is not exactly an operand")
            }
        }
    }
}

impl core::error::Error for MapError {}
