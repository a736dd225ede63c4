//! One thread's asynchronous copy.

use mufu::Simulator;

use super::atomic::updated;
use super::part::Part;
use super::region::Region;
use super::spaces::Memory;
use crate::error::{Error, Result};
use crate::form::program::AsyncCopy;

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
    let place = |memory: &mut Memory, address, size| match memory.check_range(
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
        let (region, range) = place(memory, from, read)?;
        source = Some(Part::of_lane(region, lane, from, read));
        bytes.extend_from_slice(&memory.bytes(region, range.clone())?[range]);
    }
    if size == 0 {
        return Ok([None; 2]);
    }
    let (region, range) = place(memory, to, size)?;
    bytes.resize(size, 0);
    if let Some(update) = copy.update {
        let element_size = copy.to.ty.size();
        for (element, offset) in
            bytes.chunks_mut(element_size).zip(range.clone().step_by(element_size))
        {
            let own = element.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            let old = memory.read_checked(lane, (region, offset), element_size)?;
            element.copy_from_slice(
                &updated(simulator, update, region, old, own).to_le_bytes()[..element_size],
            );
        }
    }
    memory.bytes_mut(region, range)?.copy_from_slice(bytes);
    Ok([source, Some(Part::of_lane(region, lane, to, size))])
}
