//! Loads and stores whose layout is known, for a whole tile at once.

use bytemuck::{cast_slice, cast_slice_mut};
use mufu::Backend;

use super::change::Change;
use super::layout::Placed;
use super::lines::Lines;
use super::region::Region;
use super::rows;
use super::spaces::Memory;
use crate::error::Result;
use crate::execute::tile::mask::CHUNK;
use crate::execute::tile::registers::{Registers, Slot};
use crate::form::address::{LOCAL, Space};
use crate::form::program::Access;

/// Whether an access is of a kind that this file serves.
pub(crate) fn serve(access: &Access) -> bool {
    access.space != Space::Window(LOCAL) && access.elements <= rows::MOST_ELEMENTS
}

/// Whether a slot's own bytes are the rows of an access, whose elements have this size.
#[inline(always)]
fn is_rows(values: &[Slot], size: usize) -> bool {
    cfg!(target_endian = "little") && size >= 4 && values.len() == 1 && !values[0].is_constant()
}

/// `room` is for rows on their way.
#[inline(always)]
pub(crate) fn load(
    memory: &mut Memory,
    (registers, values, access): (&mut Registers, &[Slot], &Access),
    placed @ Placed { layout, region, bytes, .. }: &Placed,
    (room, lines): (&mut Vec<u8>, &mut Lines),
) -> Result<()> {
    let lanes = &layout.lanes;
    let (backend, size) = (memory.simulator.backend, access.ty.size());
    if layout.has_rows_apart
        && values.len() == 1
        && memory.is_unchanged(*region)
        && walk(memory, (registers.words_mut(values[0]), size), placed, lines)?
    {
        return Ok(());
    }
    let fresh = lines_to_fetch(memory, placed);
    let locations = &memory.bytes(*region, bytes.clone())?[bytes.clone()];
    fetch_ahead(backend, &locations[fresh..]);
    let (is_direct, is_in_rows) = (is_rows(values, size), layout.is_one_stretch());
    if is_direct || !is_in_rows {
        let rows = match is_direct {
            true => cast_slice_mut(registers.words_mut(values[0])),
            false => room_for(room, lanes.chunks_in_use() * CHUNK * access.size()),
        };
        layout.moves.get(backend, access.size(), locations, rows);
    }
    if !is_direct {
        let rows = if is_in_rows { (locations, layout.first_lane / CHUNK) } else { (&room[..], 0) };
        rows::unpack(backend, rows, (registers, values), (size, lanes));
    }
    Ok(())
}

#[inline(never)]
fn walk(
    memory: &mut Memory,
    (to, size): (&mut [u64], usize),
    access: &Placed,
    lines: &mut Lines,
) -> Result<bool> {
    memory.simulator.backend.vectorize(
        #[inline(always)]
        || match size {
            2 => lines.load::<u32, 2>(memory, to, access),
            4 => lines.load::<u32, 4>(memory, to, access),
            8 => lines.load::<u64, 8>(memory, to, access),
            _ => Ok(false),
        },
    )
}

/// Its lanes must lie apart.
#[inline(always)]
pub(crate) fn store(
    memory: &mut Memory,
    (registers, values, access): (&Registers, &[Slot], &Access),
    Placed { layout, region, bytes, .. }: &Placed,
    room: &mut Vec<u8>,
) -> Result<()> {
    let lanes = &layout.lanes;
    let (backend, size) = (memory.simulator.backend, access.ty.size());
    let (is_direct, length) =
        (is_rows(values, size), lanes.chunks_in_use() * CHUNK * access.size());
    let is_packed_in_place = !is_direct && layout.is_one_stretch();
    let rows: &[u8] = if is_direct {
        &cast_slice(registers.words(values[0]))[..length]
    } else if is_packed_in_place {
        &[]
    } else {
        rows::pack(backend, (room_for(room, length), 0), (registers, values), (size, lanes));
        &room[..length]
    };
    let is_global = matches!(region, Region::Global(_));
    if is_global && !layout.is_dense() {
        return memory.change(*region, bytes.clone(), Change::Laid(layout, rows)).map(drop);
    }
    let locations = memory.bytes_mut(*region, bytes.clone())?;
    if is_global {
        fetch_ahead(backend, locations);
    }
    match is_packed_in_place {
        true => rows::pack(
            backend,
            (locations, layout.first_lane / CHUNK),
            (registers, values),
            (size, lanes),
        ),
        false => layout.moves.put(backend, access.size(), rows, locations),
    }
    Ok(())
}

#[inline(always)]
fn room_for(room: &mut Vec<u8>, length: usize) -> &mut [u8] {
    room.resize(room.len().max(length), 0);
    room
}

/// The offset in a load's bytes from which on it should fetch ahead. Its neighbours mostly share the lines before.
#[inline(always)]
fn lines_to_fetch(memory: &mut Memory, Placed { layout, region, bytes, .. }: &Placed) -> usize {
    let Region::Global(index) = *region else { return bytes.len() };
    if !layout.fills_its_lines {
        return bytes.len();
    }
    let reached = &mut memory.recent.reached[index % 16];
    let before = std::mem::replace(reached, bytes.end);
    if (bytes.start..bytes.end + 64).contains(&before) {
        (before - bytes.start).min(bytes.len())
    } else {
        0
    }
}

/// The next block mostly goes on where this one ends. Its memory can come while this one computes.
#[inline(always)]
fn fetch_ahead(backend: Backend, bytes: &[u8]) {
    const DISTANCE: usize = 4096;
    for line in bytes.as_chunks::<64>().0 {
        backend.prefetch(line.as_ptr().wrapping_add(DISTANCE));
    }
}
