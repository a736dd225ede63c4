//! What a product reads, and how stains flow through it: from a row of A or a column of B to all of that line.

use std::iter::repeat;

use mufu_tensor::LINES;

use super::checker::Checker;
use crate::execute::tensor::descriptor::Cores;
use crate::execute::tensor::multiply::Multiplication;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};
use crate::execute::tile::taint::Stain;
use crate::form::cooperation::WARP;
use crate::form::product::{CORE_LINES, CORE_WORDS};
use crate::tensor_map::UNIT;

/// The stained rows of A, counted through all of its warps, and the stained columns of B.
type StainedLines = [Vec<(usize, Stain)>; 2];

impl Checker<'_> {
    /// It has just run.
    pub fn multiply(&mut self, registers: &mut Registers, multiplication: &Multiplication) {
        let Multiplication { product, step, ref warps, descriptors, .. } = *multiplication;
        let mut lines = StainedLines::default();
        for (side, (descriptor, factor)) in descriptors.iter().zip(&product.factors).enumerate() {
            let Some((descriptor, access)) = descriptor.zip(factor.shared) else { continue };
            // Each warp reads its own rows of A. The first stands for all in reading B.
            let (readers, cores) =
                if side == 0 { (warps.len(), LINES) } else { (1, product.columns) };
            for (index, warp) in warps.clone().take(readers).enumerate() {
                let across = index * cores / CORE_LINES..(index + 1) * cores / CORE_LINES;
                let cores = Cores { descriptor, across, depth: product.depth_of(side) };
                let hull = cores.hull();
                if hull.end as u64 > self.shape.shared.end
                    || !self.cluster.written[self.position.rank].bytes.has_all(hull)
                {
                    self.find_unwritten(
                        &cores,
                        factor.is_transposed,
                        (warp * WARP, access.site),
                        &mut lines[side],
                    );
                }
                self.cluster.readings[self.position.rank].gather((warp, side), access.site, cores);
            }
        }
        if !registers.taint.is_empty() || lines.iter().any(|own| !own.is_empty()) {
            stain_results(registers, multiplication, lines, &step.results);
        }
    }

    fn find_unwritten(
        &self,
        cores: &Cores,
        is_transposed: bool,
        (lane, site): (usize, u32),
        lines: &mut Vec<(usize, Stain)>,
    ) {
        for (across, (unit, row)) in
            cores.each().flat_map(|(across, units)| repeat(across).zip(units.into_iter().zip(0..)))
        {
            let part = self.shared_part(lane, unit as usize..unit as usize + UNIT);
            if self.cluster.written[self.position.rank].bytes.covers(&part) {
                continue;
            }
            for byte in 0..UNIT {
                let line = across * CORE_LINES + if is_transposed { byte / 2 } else { row };
                if lines.iter().all(|&(other, _)| other != line) {
                    lines.extend(
                        self.unwritten_in_shared(lane, part.address + byte as u64, site)
                            .map(|stain| (line, stain)),
                    );
                }
            }
        }
    }
}

fn stain_results(
    registers: &mut Registers,
    multiplication: &Multiplication,
    mut lines: StainedLines,
    results: &[Slot],
) {
    let Multiplication { product, step, ref warps, .. } = *multiplication;
    let (operands, taint) = (product.operands(&step.operands), &mut registers.taint);
    for (index, warp) in warps.clone().enumerate() {
        let lanes = Mask::of_warp(warp, u32::MAX);
        for side in (0..2).filter(|&side| product.factors[side].shared.is_none()) {
            for (register, slot) in operands.factors[side].iter().enumerate() {
                let first = if side == 0 { index * LINES + register % 2 * CORE_LINES } else { 0 };
                let stains = taint.stains(slot.key(), &lanes).into_iter();
                lines[side]
                    .extend(stains.map(|(lane, stain)| (first + lane % WARP / CORE_WORDS, stain)));
            }
        }
        let mask = u64::MAX >> (64 - product.arithmetic.sum_bits());
        let mut stain_sum = |row: usize, column: usize, stain: Stain| {
            let (register, lane, byte) = product.position_of_sum(row, column);
            taint.add(
                results[register].key(),
                warp * WARP + lane,
                stain.computed(mask << (8 * byte)),
            );
        };
        for &(row, stain) in lines[0].iter().filter(|(row, _)| row / LINES == index) {
            (0..product.columns).for_each(|column| stain_sum(row % LINES, column, stain));
        }
        for &(column, stain) in &lines[1] {
            (0..LINES).for_each(|row| stain_sum(row, column, stain));
        }
        for (sum, result) in operands.sums.iter().zip(results) {
            for (lane, stain) in taint.stains(sum.key(), &lanes) {
                let elements = [mask, u64::from(u32::MAX) ^ mask]
                    .into_iter()
                    .filter(|bits| stain.bits & bits != 0);
                taint.add(result.key(), lane, stain.computed(elements.sum()));
            }
        }
    }
}
