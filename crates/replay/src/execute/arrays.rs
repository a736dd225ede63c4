//! A function over arrays, a tile of elements at a time.
//!
//! Where some lanes of a tile would take a long detour, such as the sine's reduction of a huge angle,
//! they are set aside. They start again later, in a tile of their own kind.

use bytemuck::{cast_slice, cast_slice_mut};
use mufu::Backend;

use super::frame::Frame;
use super::machine::Machine;
use crate::error::Result;

/// Each array comes with the size of its elements.
pub(crate) struct Arrays<'e> {
    pub operands: Vec<(&'e [u8], usize)>,
    pub results: Vec<(&'e mut [u8], usize)>,
    pub count: usize,
}

impl Arrays<'_> {
    pub fn map(&mut self, machine: &mut Machine) -> Result<()> {
        let (tile, mut aside) = (machine.tile_lanes(), Vec::new());
        machine.with_first_frame(|machine, frame| {
            for start in (0..self.count).step_by(tile) {
                let end = self.count.min(start + tile);
                for (&slot, &(bytes, size)) in frame.routine.parameters.iter().zip(&self.operands) {
                    read_elements(
                        machine.backend(),
                        frame.registers.words_mut(slot),
                        &bytes[start * size..end * size],
                        size,
                    );
                }
                frame.may_set_aside = true;
                machine.run_tile(frame, end - start)?;
                for (&slot, (bytes, size)) in frame.routine.results.iter().zip(&mut self.results) {
                    write_elements(
                        machine.backend(),
                        &mut bytes[start * *size..end * *size],
                        frame.registers.words(slot),
                        *size,
                    );
                }

                if !frame.set_aside.is_empty() {
                    std::mem::take(&mut frame.set_aside)
                        .lanes()
                        .for_each(|lane| aside.push(start + lane));
                }
                while aside.len() >= tile || end == self.count && !aside.is_empty() {
                    let first = aside.len().saturating_sub(tile);
                    self.map_scattered(machine, frame, &aside[first..])?;
                    aside.truncate(first);
                }
            }
            Ok(())
        })
    }

    /// Runs the elements with these indices as one tile.
    fn map_scattered<'a>(
        &mut self,
        machine: &mut Machine<'a>,
        frame: &mut Frame<'a>,
        indices: &[usize],
    ) -> Result<()> {
        let mut packed = Vec::new();
        for (&slot, &(bytes, size)) in frame.routine.parameters.iter().zip(&self.operands) {
            packed.resize(indices.len() * size, 0);
            copy_elements(&mut packed, bytes, size, indices.iter().copied().enumerate());
            read_elements(machine.backend(), frame.registers.words_mut(slot), &packed, size);
        }
        frame.may_set_aside = false;
        machine.run_tile(frame, indices.len())?;
        for (&slot, (bytes, size)) in frame.routine.results.iter().zip(&mut self.results) {
            packed.resize(indices.len() * *size, 0);
            write_elements(machine.backend(), &mut packed, frame.registers.words(slot), *size);
            copy_elements(bytes, &packed, *size, indices.iter().copied().zip(0..));
        }
        Ok(())
    }
}

/// Each pair has an index in `to`, and one in `from`.
fn copy_elements(
    to: &mut [u8],
    from: &[u8],
    size: usize,
    pairs: impl Iterator<Item = (usize, usize)>,
) {
    fn sized<const SIZE: usize>(
        to: &mut [u8],
        from: &[u8],
        pairs: impl Iterator<Item = (usize, usize)>,
    ) {
        let (to, from) = (to.as_chunks_mut::<SIZE>().0, from.as_chunks().0);
        pairs.for_each(|(own, other)| to[own] = from[other]);
    }
    match size {
        1 => sized::<1>(to, from, pairs),
        2 => sized::<2>(to, from, pairs),
        4 => sized::<4>(to, from, pairs),
        _ => sized::<8>(to, from, pairs),
    }
}

fn read_elements(backend: Backend, words: &mut [u64], bytes: &[u8], size: usize) {
    let lanes: &mut [u32] = cast_slice_mut(words);
    backend.vectorize(
        #[inline(always)]
        || match size {
            1 => lanes.iter_mut().zip(bytes).for_each(|(lane, &byte)| *lane = byte.into()),
            2 => (lanes.iter_mut().zip(bytes.as_chunks().0))
                .for_each(|(lane, &half)| *lane = u16::from_ne_bytes(half).into()),
            _ => copy(&mut cast_slice_mut(lanes)[..bytes.len()], bytes),
        },
    );
}

fn write_elements(backend: Backend, bytes: &mut [u8], words: &[u64], size: usize) {
    let lanes: &[u32] = cast_slice(words);
    backend.vectorize(
        #[inline(always)]
        || match size {
            1 => bytes.iter_mut().zip(lanes).for_each(|(byte, &lane)| *byte = lane as u8),
            2 => (bytes.as_chunks_mut().0.iter_mut().zip(lanes))
                .for_each(|(half, &lane)| *half = (lane as u16).to_ne_bytes()),
            _ => copy(bytes, &cast_slice(lanes)[..bytes.len()]),
        },
    );
}

/// At the size of a tile, a loop of vectors is quicker than `memcpy`. The `black_box` keeps it one.
#[inline(always)]
fn copy(to: &mut [u8], from: &[u8]) {
    let ((to, to_rest), (from, from_rest)) = (to.as_chunks_mut::<256>(), from.as_chunks());
    for (to, from) in to.iter_mut().zip(from) {
        *to = *std::hint::black_box(from);
    }
    to_rest.copy_from_slice(from_rest);
}
