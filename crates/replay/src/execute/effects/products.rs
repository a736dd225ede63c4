//! The products of the tensor cores.

use super::world::World;
use crate::error::{Error, Result};
use crate::execute::output::lineage::{Event, Record};
use crate::execute::plan::steps::Act;
use crate::execute::tensor::descriptor::Descriptor;
use crate::execute::tensor::multiply::{Multiplication, Panel, Shared};
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Registers;
use crate::form::cooperation::WARP;
use crate::form::product::{Product, WARPGROUP};

impl World<'_> {
    pub(super) fn multiply(
        &mut self,
        registers: &mut Registers,
        product: &Product,
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        let (backend, operands) = (self.simulator.backend, product.operands(&step.operands));
        let together = if product.is_of_a_warpgroup() { WARPGROUP / WARP } else { 1 };
        let mut left = *lanes;
        while let Some(lane) = left.first_lane() {
            let first = lane / WARP / together * together;
            let (warps, mut own) = (first..first + together, Mask::NONE);
            warps.clone().for_each(|warp| own.add_in_warp(warp, left.take_warp(warp)));
            if own.count() < together * WARP {
                let problem = format!(
                    "a product needs all {} of its threads, and has {}",
                    together * WARP,
                    own.count()
                );
                return Err(Error::fault(problem).in_lane(Some(lane)));
            }
            let mut descriptors = [None; 2];
            for side in (0..2).filter(|&side| product.factors[side].shared.is_some()) {
                let bits = registers.uniform(backend, operands.factors[side][0], &own).ok_or_else(
                    || {
                        Error::not_modelled("a wgmma whose threads have different descriptors")
                            .in_lane(Some(lane))
                    },
                )?;
                descriptors[side] =
                    Some(Descriptor::new(bits, product.factors[side].is_transposed));
            }
            let multiplication = Multiplication { backend, product, step, warps, descriptors };
            let shared = Shared {
                start: self.shape.shared.start as u32,
                bytes: self.neighbourhood.shared.of_block(self.block.position.rank),
            };
            let mut record = self.ledger.events.as_mut().map(|events| {
                |panel: Panel| events.push(Event::Product(Record::of(product, step.line, &panel)))
            });
            let (strips, watch) = (
                self.ledger.strips.get_or_insert_default(),
                record.as_mut().map(|record| record as _),
            );
            multiplication.run(registers, shared, strips, watch).map_err(|offset| {
                let (byte, length) = (i64::from(offset) - i64::from(shared.start), shared.bytes.len());
                let problem = format!("a product's matrix is out of bounds: it reaches byte {byte} of shared memory, which has {length}");
                Error::fault(problem).in_lane(Some(lane))
            })?;
            self.check(|checker| checker.multiply(registers, &multiplication));
        }
        Ok(())
    }
}
