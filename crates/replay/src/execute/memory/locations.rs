//! A word or two of local memory for each lane, where a tile's lanes go to few locations. That is how
//! a small array is indexed. Each location is then one vector operation, and no lane goes singly.

use std::iter::StepBy;
use std::ops::Range;

use bytemuck::cast_slice;

use super::local::LocalMemory;
use super::transfer::Transfer;
use crate::execute::tile::mask::CHUNK;
use crate::execute::tile::registers::{Registers, Slot, Word, blend, chunk, chunks, chunks_mut};
use crate::form::address::{LOCAL, Space};
use crate::form::program::Access;

/// With more locations than this, going by lane is quicker.
const FEW: usize = 8;

/// Whether an access is of the kind that this file serves.
pub(crate) fn serve(access: &Access) -> bool {
    access.space == Space::Window(LOCAL) && access.elements == 1 && access.ty.size() >= 4
}

/// It tells whether it has done the load.
#[inline(always)]
pub(crate) fn load<W: Word>(local: &mut LocalMemory, transfer: &mut Transfer) -> bool {
    let Some(offsets) = locations::<W>(local, transfer) else { return false };
    let Transfer { registers, access, address, values, lanes, .. } = transfer;
    for index in lanes.chunks() {
        let (addresses, mut loaded) =
            (low_words(registers, *address, index), [W::default(); CHUNK]);
        for part in 0..size_of::<W>() / 4 {
            let mut words = [0; CHUNK];
            for offset in offsets.clone() {
                let there = *local.words(offset + 4 * part, index);
                for lane in 0..CHUNK {
                    words[lane] |= there[lane] & goes_to(addresses[lane], access, offset);
                }
            }
            for (value, word) in loaded.iter_mut().zip(words) {
                *value = W::cut((*value).into() | u64::from(word) << (32 * part));
            }
        }
        blend(&mut chunks_mut(registers.words_mut(values[0]))[index], &loaded, lanes.chunk(index));
    }
    true
}

/// It tells whether it has done the store.
#[inline(always)]
pub(crate) fn store<W: Word>(local: &mut LocalMemory, transfer: &mut Transfer) -> bool {
    let Transfer { ref registers, access, address, values, lanes, .. } = *transfer;
    let stored = registers.words(values[0]);
    if address.is_constant() && size_of::<W>() == 4 {
        let offset = registers.get(address, 0).wrapping_add(access.offset) as u32;
        if local.append(offset.into(), chunks(stored), lanes) {
            return true;
        }
    }
    let Some(offsets) = locations::<W>(local, transfer) else { return false };
    for index in lanes.chunks() {
        let (addresses, takes_part) = (low_words(registers, address, index), lanes.chunk(index));
        for part in 0..size_of::<W>() / 4 {
            let mut words = [0; CHUNK];
            for (word, &value) in words.iter_mut().zip(chunk(chunks::<W>(stored), index)) {
                *word = (value.into() >> (32 * part)) as u32;
            }
            for offset in offsets.clone() {
                let there = local.words(offset + 4 * part, index);
                let mut merged = *std::hint::black_box(&*there);
                for lane in 0..CHUNK {
                    let change = merged[lane] ^ words[lane];
                    merged[lane] ^= change & goes_to(addresses[lane], access, offset);
                }
                blend(there, &merged, takes_part);
            }
        }
    }
    true
}

/// The offsets from the least that a lane goes to, up to the greatest, which are then ready for use.
/// `None` if they are not few, or an access would fault. It is quicker to count the idle lanes among
/// the active ones too, and mostly those have computed an address of the same kind.
#[inline(always)]
fn locations<W: Word>(
    local: &mut LocalMemory,
    transfer: &Transfer,
) -> Option<StepBy<Range<usize>>> {
    let Transfer { ref registers, access, address, lanes, .. } = *transfer;
    let (words, lanes) =
        (registers.words(address), if address.is_constant() { 0..1 } else { lanes.extent() });
    let [least, greatest, set_bits] = match address.is_wide {
        true => survey(&words[lanes], access),
        false => survey::<u32>(&cast_slice(words)[lanes], access),
    };
    let (size, end) = (size_of::<W>(), u64::from(greatest) + size_of::<W>() as u64);
    let is_few = ((greatest - least) as usize) < FEW * size;
    if !is_few || !set_bits.is_multiple_of(size as u32) || end > local.top() {
        return None;
    }
    local.prepare_below(end as usize);
    Some((least as usize..end as usize).step_by(size))
}

/// The least offset, the greatest, and the bits that any has.
#[inline(always)]
fn survey<A: Word>(addresses: &[A], access: &Access) -> [u32; 3] {
    let [mut least, mut greatest, mut set_bits] = [u32::MAX, 0, 0];
    for &address in addresses {
        let offset = (address.into() as u32).wrapping_add(access.offset as u32);
        [least, greatest, set_bits] = [least.min(offset), greatest.max(offset), set_bits | offset];
    }
    [least, greatest, set_bits]
}

/// Only these count, in an address of local memory.
#[inline(always)]
fn low_words(registers: &Registers, address: Slot, index: usize) -> [u32; CHUNK] {
    let (words, mut low) = (registers.words(address), [0; CHUNK]);
    if !address.is_wide {
        return *chunk(chunks(words), index);
    }
    for (low, &whole) in low.iter_mut().zip(chunk(chunks::<u64>(words), index)) {
        *low = whole as u32;
    }
    low
}

/// All ones if the access at an address is at this offset, and otherwise zero.
#[inline(always)]
fn goes_to(address: u32, access: &Access, offset: usize) -> u32 {
    u32::from(address == (offset as u32).wrapping_sub(access.offset as u32)).wrapping_neg()
}
