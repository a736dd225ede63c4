//! The bytes that asynchronous copies move.

use mufu::Simulator;

use super::part::Part;
use super::region::Region;
use super::spaces::Memory;
use super::span::Span;
use super::update::Updater;
use crate::error::{Error, Result};
use crate::execute::tile::mask::{Bits, CHUNK};
use crate::form::cooperation::Update;
use crate::form::program::AsyncCopy;
use crate::form::types::Type;

/// Its generic addresses, the bytes that it writes, and how many of those it reads.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub lane: usize,
    pub to: u64,
    pub from: u64,
    pub size: usize,
    pub read: usize,
}

/// `bytes` is room for what is on its way. It gives the parts that it reads and writes, where there are any.
pub(crate) fn run(
    simulator: Simulator,
    memory: &mut Memory,
    copy: &AsyncCopy,
    job: Job,
    bytes: &mut Vec<u8>,
) -> Result<[Option<Part<'static>>; 2]> {
    let Job { lane, to, from, size, read } = job;
    if !size.is_multiple_of(copy.alignment) {
        return Err(Error::fault(format!(
            "a bulk copy has {size} bytes, which is no multiple of 16"
        )));
    }
    let location = |memory: &mut Memory, address, size| match memory.check_range(
        lane,
        address,
        size,
        copy.alignment,
    )? {
        (Region::Local, _) => Err(Error::fault("an asynchronous copy cannot reach local memory")),
        (region, offset) => Ok((region, offset..offset + size)),
    };
    bytes.clear();
    let mut source = None;
    if read > 0 {
        let (region, range) = location(memory, from, read)?;
        source = Some(Part::of_lane(region, lane, from, read));
        bytes.extend_from_slice(&memory.bytes(region, range.clone())?[range]);
    }
    if size == 0 {
        return Ok([None; 2]);
    }
    let (region, range) = location(memory, to, size)?;
    bytes.resize(size, 0);
    put(simulator, memory, (region, range.start), bytes, copy.update.zip(Some(copy.to.ty)))?;
    Ok([source, Some(Part::of_lane(region, lane, to, size))])
}

/// Writes some bytes at a checked location. With an update, it combines their elements with those that are there.
pub(crate) fn put(
    simulator: Simulator,
    memory: &mut Memory,
    (region, start): (Region, usize),
    bytes: &mut [u8],
    update: Option<(Update, Type)>,
) -> Result<()> {
    if let Some((update, ty)) = update {
        for (element, offset) in bytes.chunks_exact_mut(ty.size()).zip((start..).step_by(ty.size()))
        {
            let own = element.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            let old = memory.read_checked(0, (region, offset), ty.size())?;
            element.copy_from_slice(
                &Updater::new(update, ty, region).updated(simulator, old, own).to_le_bytes()
                    [..ty.size()],
            );
        }
    }
    memory.bytes_mut(region, start..start + bytes.len())?.copy_from_slice(bytes);
    Ok(())
}

/// The `cp.async` of some lanes of a chunk, each of `SIZE` bytes. Those that are not in the source's span copy zeros.
#[inline(always)]
pub(crate) fn run_in_spans<const SIZE: usize>(
    memory: &mut Memory,
    to: &Span,
    from: Option<&Span>,
) -> Result<()> {
    let mut rows = [[0; SIZE]; CHUNK];
    if let Some(from) = from {
        let (range, locations) = (from.range(SIZE), from.locations(SIZE));
        let source = memory.bytes(from.region, range.clone())?[range].as_chunks().0;
        Bits(from.lanes).for_each(|lane| rows[lane] = source[locations[lane] as usize]);
    }
    let (target, locations) =
        (memory.bytes_mut(to.region, to.range(SIZE))?.as_chunks_mut().0, to.locations(SIZE));
    Bits(to.lanes).for_each(|lane| target[locations[lane] as usize] = rows[lane]);
    Ok(())
}
