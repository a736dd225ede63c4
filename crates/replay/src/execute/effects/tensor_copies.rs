//! The copies of the tensor memory accelerator. Each ends at once, which is one of the orders that a card may take.

use super::asynchronous::multicast;
use super::world::World;
use crate::error::{Error, Result};
use crate::execute::checks::views::Reach;
use crate::execute::memory::copy;
use crate::execute::memory::part::Part;
use crate::execute::memory::region::Region;
use crate::execute::output::lineage::Event;
use crate::execute::plan::steps::Act;
use crate::execute::tensor::boxes::TensorBox;
use crate::execute::tile::registers::Registers;
use crate::form::cooperation::Update;
use crate::form::map_bytes::TENSOR_MAP_BYTES;
use crate::form::tensor_copy::TensorCopy;
use crate::form::types::Type;
use crate::tensor_map::{TensorMap, UNIT};

const TILE_ALIGNMENT: usize = 128;

/// One thread's.
struct Job<'a> {
    copy: &'a TensorCopy,
    tensor_box: TensorBox,
    lane: usize,
    line: u32,
}

impl World<'_> {
    pub(super) fn copy_tensor(
        &mut self,
        registers: &Registers,
        copy: &TensorCopy,
        step: &Act,
        lane: usize,
    ) -> Result<()> {
        self.note_change();
        let operands = Vec::from_iter(step.operands.iter().map(|&slot| registers.get(slot, lane)));
        let (tile, (start, rest)) =
            (copy.tile.generic(operands[0]), operands[2..].split_at(copy.rank));
        let (offsets, signal) = rest.split_at(copy.offsets());
        let [start, offsets] = [start, offsets]
            .map(|list| Vec::from_iter(list.iter().rev().map(|&x| i64::from(x as i32))));

        let (mut bytes, mut memory) = ([0; TENSOR_MAP_BYTES], self.memory());
        for (word, offset) in bytes.as_chunks_mut().0.iter_mut().zip((0..).step_by(8)) {
            *word = memory.read_one(lane, operands[1].wrapping_add(offset), 8)?.to_le_bytes();
        }
        let tensor_box = TensorBox::new(copy, TensorMap::from_bytes(&bytes)?, &start, &offsets)?;
        let job = Job { copy, tensor_box, lane, line: step.line };
        let Some(barrier) = copy.barrier else { return self.store_box(&job, tile) };
        let loaded = self.load_box(&job)?;
        for [tile, barrier] in multicast([tile, barrier.generic(signal[0])], signal.get(1).copied())
        {
            self.deliver_box(&job, &loaded, tile, barrier)?;
            self.count_bytes(lane, barrier, loaded.len())?;
        }
        Ok(())
    }

    /// Some bytes of a row of the tensor, and their offset in its allocation.
    fn row(&mut self, job: &Job, address: u64, size: usize) -> Result<(Part<'static>, usize)> {
        self.inspect_lane(job.lane, Reach { address, size }, !job.copy.is_load(), job.line)?;
        match self.memory().check_range(job.lane, address, size, UNIT)? {
            (region @ Region::Global(_), offset) => {
                Ok((Part::of_lane(region, job.lane, address, size), offset))
            }
            _ => Err(Error::fault("a tensor map's tensor must be in global memory")),
        }
    }

    fn load_box(&mut self, job: &Job) -> Result<Vec<u8>> {
        let TensorBox { row_bytes, ref inside, ref rows, .. } = job.tensor_box;
        let (mut loaded, mut sources) = (job.tensor_box.filling(), Vec::new());
        for (row, own) in rows.iter().zip(loaded.chunks_mut(row_bytes)) {
            let (Some(address), own) = (*row, &mut own[inside.clone()]) else { continue };
            let (part, offset) = self.row(job, address, own.len())?;
            self.check(|checker| checker.copy_from(&part, job.copy.tensor.site, false));
            sources.push((own, part.region, offset));
        }
        // In a short loop of their own, the rows' misses in the host's cache overlap.
        let mut memory = self.memory();
        for (own, region, offset) in sources {
            let range = offset..offset + own.len();
            own.copy_from_slice(&memory.bytes(region, range.clone())?[range]);
            job.tensor_box.convert(own);
        }
        Ok(loaded)
    }

    fn deliver_box(&mut self, job: &Job, loaded: &[u8], tile: u64, barrier: u64) -> Result<()> {
        let (Job { copy, tensor_box, lane, .. }, mut memory) = (job, self.memory());
        let (region, offset) =
            memory.check_range(*lane, tile, tensor_box.extent(), TILE_ALIGNMENT)?;
        let bytes = memory.bytes_mut(region, offset..offset + tensor_box.extent())?;
        let mut units = loaded.as_chunks::<UNIT>().0.iter();
        tensor_box.units(tile).for_each(|to| {
            bytes[to..][..UNIT].copy_from_slice(units.next().expect("they are as many"))
        });
        for run in tensor_box.runs(tile) {
            let part = Part::of_lane(region, *lane, tile + run.start as u64, run.len());
            self.copied_to(&part, copy.tile.site, Some(barrier));
        }
        Ok(())
    }

    fn store_box(&mut self, job: &Job, tile: u64) -> Result<()> {
        let (Job { copy, tensor_box, lane, line }, mut memory) = (job, self.memory());
        let (region, offset) =
            memory.check_range(*lane, tile, tensor_box.extent(), TILE_ALIGNMENT)?;
        let bytes = &memory.bytes(region, offset..offset + tensor_box.extent())?[offset..];
        let (units, mut stored) = (Vec::from_iter(tensor_box.units(tile)), Vec::new());
        units.iter().for_each(|&from| stored.extend_from_slice(&bytes[from..][..UNIT]));
        for run in tensor_box.runs(tile) {
            let part = Part::of_lane(region, *lane, tile + run.start as u64, run.len());
            self.check(|checker| checker.copy_from(&part, copy.tile.site, true));
        }

        let (update, TensorBox { row_bytes, inside, rows, .. }) =
            (self.reduction(job)?, tensor_box);
        for (index, address) in
            rows.iter().enumerate().filter_map(|(index, row)| Some((index, (*row)?)))
        {
            // A card's allocation is padded, so a last unit may end beyond the array and do no harm.
            let room = self
                .memory()
                .locate(address)
                .map_or(0, |extent| (extent.start + extent.length as u64).saturating_sub(address));
            let size = (room as usize).clamp(inside.len() + 1 - UNIT, inside.len());
            let ((part, offset), own) =
                (self.row(job, address, size)?, index * row_bytes..index * row_bytes + size);
            let in_tile =
                |byte: usize| tile + (units[(own.start + byte) / UNIT] + byte % UNIT) as u64;
            let watched = self.shape.watched.map(|watched| watched.wrapping_sub(address) as usize);
            if let Some((events, byte)) =
                self.ledger.events.as_mut().zip(watched.filter(|&byte| byte < size))
            {
                events.push(Event::WatchedFrom(in_tile(byte)));
            }
            let (simulator, range, own) =
                (self.simulator, offset..offset + size, &mut stored[own.clone()]);
            let (mut memory, checker, _) = self.parts();
            if let Some(mut checker) = checker {
                for byte in (0..size).step_by(UNIT) {
                    checker.leave_block(
                        *lane,
                        in_tile(byte),
                        UNIT.min(size - byte),
                        copy.tile.site,
                        *line,
                    );
                }
                let is_there = |bytes: &[u8]| bytes[range.clone()] == *own;
                checker.copy_out(&part, copy.tensor.site, || {
                    memory.bytes(part.region, range.clone()).is_ok_and(is_there)
                });
            }
            copy::put(simulator, &mut memory, (part.region, offset), own, update)?;
        }
        Ok(())
    }

    fn reduction(
        &mut self,
        Job { copy, tensor_box, line, .. }: &Job,
    ) -> Result<Option<(Update, Type)>> {
        let (Some(name), element) = (copy.reduction, &tensor_box.map.element) else {
            return Ok(None);
        };
        let ty = if tensor_box.ty == Type::Tf32 { Type::F32 } else { tensor_box.ty };
        let is_known = match name {
            "add" => !matches!(ty, Type::U8 | Type::U16 | Type::S64),
            "min" | "max" => !matches!(ty, Type::U8 | Type::U16 | Type::F32 | Type::F64),
            _ => matches!(ty, Type::U32 | Type::S32 | Type::U64),
        };
        let update = Update::named(name, ty, element.ends_with("ftz")).filter(|_| is_known);
        let update = update.ok_or_else(|| {
            Error::not_modelled(format!("the reduction .{name} of a tensor of {element}"))
        })?;
        self.note_order(update, false, *line);
        Ok(Some((update, ty)))
    }
}
