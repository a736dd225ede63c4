//! One warp's or one warpgroup's product, from its registers and its block's shared memory.

use std::ops::Range;

use mufu::Backend;
use mufu_tensor::{LINES, Room, Strip};

use super::descriptor::Descriptor;
use super::fragments::{
    Core, by_words, by_words_of_transposed, core_in, half_mut, read_sums, write_sums,
};
use super::sparse::{self, Sparsity};
use crate::execute::plan::steps::Act;
use crate::execute::tile::registers::Registers;
use crate::form::cooperation::WARP;
use crate::form::product::{CORE_LINES, CORE_WORDS, Product, WARPGROUP};

/// Room for the strips of A, one for each warp, for one of B, and for their sums.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Strips {
    a: [Strip; WARPGROUP / WARP],
    b: Strip,
    room: Room,
    sums: [[u32; LINES]; LINES],
}

/// A block's shared memory, from this offset in its window on.
#[derive(Clone, Copy)]
pub(crate) struct Shared<'a> {
    pub start: u32,
    pub bytes: &'a [u8],
}

pub(crate) struct Multiplication<'a> {
    pub backend: Backend,
    pub product: &'a Product,
    pub step: &'a Act,
    /// Those that have one B.
    pub warps: Range<usize>,
    pub descriptors: [Option<Descriptor>; 2],
}

/// Up to 16 columns of one warp's product, before it is made.
pub(crate) struct Panel<'a> {
    pub warp: usize,
    pub first_column: usize,
    pub a: &'a Strip,
    pub b: &'a Strip,
    pub sparsity: Option<Sparsity>,
    pub sums: &'a [[u32; LINES]],
}

impl Multiplication<'_> {
    /// It gives `watch` each panel. The error is an offset beyond shared memory.
    pub fn run(
        &self,
        registers: &mut Registers,
        shared: Shared,
        strips: &mut Strips,
        mut watch: Option<&mut dyn FnMut(Panel)>,
    ) -> Result<(), u32> {
        let Self { backend, product, step, ref warps, .. } = *self;
        let (operands, count) = (product.operands(&step.operands), product.sum_registers());
        backend.vectorize(
            #[inline(always)]
            || {
                for (index, a) in strips.a[..warps.len()].iter_mut().enumerate() {
                    self.fill(a, 0, index * LINES..(index + 1) * LINES, registers, shared)?;
                }

                for first_column in (0..product.columns).step_by(LINES) {
                    let (b, columns) =
                        (&mut strips.b, first_column..product.columns.min(first_column + LINES));
                    let sums = &mut strips.sums[..columns.len()];
                    // The first register of each 8 columns.
                    let firsts = [0, 1].map(|half| (first_column / CORE_LINES + half) * count);
                    self.fill(b, 1, columns, registers, shared)?;
                    for (warp, a) in warps.clone().zip(&strips.a) {
                        for (sums, first) in sums.as_chunks_mut().0.iter_mut().zip(firsts) {
                            read_sums(
                                backend,
                                registers,
                                (&operands.sums[first..][..count], warp),
                                product.has_sums_by_columns[0],
                                sums,
                            );
                        }
                        let sparsity =
                            (operands.metadata.zip(product.selector)).map(|(&slot, selector)| {
                                Sparsity { metadata: *core_in(registers, slot, warp), selector }
                            });
                        if let Some(watch) = &mut watch {
                            watch(Panel { warp, first_column, a, b, sparsity, sums });
                        }
                        match &sparsity {
                            Some(sparsity) => self.multiply_sparse(sparsity, a, b, sums),
                            None => {
                                product.arithmetic.multiply(backend, a, b, sums, &mut strips.room)
                            }
                        }
                        for (sums, first) in sums.as_chunks_mut().0.iter_mut().zip(firsts) {
                            write_sums(
                                backend,
                                registers,
                                (&step.results[first..][..count], warp),
                                product.has_sums_by_columns[1],
                                sums,
                            );
                        }
                    }
                }
                Ok(())
            },
        )
    }

    /// Makes a strip of some lines of A, which is side 0, or of B.
    #[inline(always)]
    fn fill(
        &self,
        strip: &mut Strip,
        side: usize,
        lines: Range<usize>,
        registers: &Registers,
        shared: Shared,
    ) -> Result<(), u32> {
        let (product, halves) = (self.product, lines.len() / CORE_LINES);
        let (factor, slots) =
            (product.factors[side], product.operands(&self.step.operands).factors[side]);
        let words = strip.refill(product.depth_of(side) * CORE_WORDS);
        for (along, words) in words.as_chunks_mut::<CORE_WORDS>().0.iter_mut().enumerate() {
            for half in 0..halves {
                let core = match &self.descriptors[side] {
                    Some(descriptor) => {
                        shared.core(descriptor.core(lines.start / CORE_LINES + half, along))?
                    }
                    None => *core_in(
                        registers,
                        slots[along * halves + half],
                        self.warps.start + lines.start / LINES,
                    ),
                };
                let own = if factor.is_transposed {
                    by_words_of_transposed(&core)
                } else {
                    by_words(self.backend, &core)
                };
                for (words, own) in words.iter_mut().zip(own) {
                    half_mut(words, half)
                        .iter_mut()
                        .zip(own)
                        .for_each(|(word, own)| *word = own ^ factor.signs);
                }
            }
        }
        if product.selector.is_none() {
            product.arithmetic.prepare(self.backend, side, strip);
        }
        Ok(())
    }

    /// Each row meets other elements of B, so this goes one result at a time.
    #[inline(never)]
    fn multiply_sparse(
        &self,
        sparsity: &Sparsity,
        a: &Strip,
        b: &Strip,
        sums: &mut [[u32; LINES]],
    ) {
        let arithmetic = &self.product.arithmetic;
        for (index, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
            let factors =
                sparse::factors(arithmetic, Some(sparsity), (a, index % LINES), (b, index / LINES));
            *sum = arithmetic.dot(&factors, *sum);
        }
    }
}

impl Shared<'_> {
    #[inline(always)]
    fn core(&self, offsets: [u32; CORE_LINES]) -> Result<Core, u32> {
        let mut lines = [[0; 4 * CORE_WORDS]; CORE_LINES];
        for (line, offset) in lines.iter_mut().zip(offsets) {
            let rest = self.bytes.get(offset.wrapping_sub(self.start) as usize..);
            *line = *rest.and_then(<[u8]>::first_chunk).ok_or(offset)?;
        }
        Ok(bytemuck::cast(lines))
    }
}
