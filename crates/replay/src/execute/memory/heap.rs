//! A device's global memory between launches: which addresses are taken, and the bytes that it owns.
//!
//! Allocations lie far apart, so an index beyond one does not land in another. An address is not
//! given out again until all the others have been, so a pointer to a dead allocation leads nowhere.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::region::nearest;
use crate::error::{Error, Result};
use crate::form::address::{CONSTANT, GLOBAL, LOCAL, MALLOC, SHARED, WINDOW_BITS};

/// A range of addresses for one kind of allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arena {
    Malloc,
    Global,
    Constant,
}

impl Arena {
    pub fn of(address: u64) -> Self {
        match address {
            MALLOC..GLOBAL => Self::Malloc,
            CONSTANT.. => Self::Constant,
            _ => Self::Global,
        }
    }

    fn addresses(self) -> std::ops::Range<u64> {
        match self {
            Self::Malloc => MALLOC..GLOBAL,
            Self::Global => GLOBAL..CONSTANT,
            Self::Constant => CONSTANT..2 * CONSTANT,
        }
    }

    /// The least distance between two allocations. A 32-bit index of 16-byte elements reaches 2^36.
    pub fn gap(self) -> u64 {
        if self == Self::Malloc { 1 << 20 } else { 1 << 36 }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Heap {
    /// By their addresses.
    entries: BTreeMap<u64, Entry>,
    /// For each arena, the bytes that its allocations have gone through, with their gaps.
    used: [u64; 3],
    /// The bytes that `malloc` has given, and `free` has not taken back.
    pub malloc_bytes: u64,
}

#[derive(Clone)]
struct Entry {
    length: u64,
    /// `None` if the bytes are the host's, or a launch has them.
    stored: Option<Stored>,
}

#[derive(Clone)]
pub(crate) struct Stored {
    /// What a fault calls it.
    pub name: String,
    pub bytes: Box<[u8]>,
}

impl Heap {
    /// Takes the next free addresses.
    pub fn reserve(&mut self, arena: Arena, length: u64) -> Result<u64> {
        let (addresses, gap) = (arena.addresses(), arena.gap());
        let size = addresses.end - addresses.start;
        let needed = length.saturating_add(2 * gap) / gap * gap;
        for _ in 0..=self.entries.len() + 2 {
            let used = &mut self.used[arena as usize];
            let start = addresses.start + *used % size;
            let end = start.saturating_add(needed);
            let last = self.entries.range(..end).next_back();
            let free_from =
                match last.map(|(&at, entry)| (at + entry.length).next_multiple_of(gap) + gap) {
                    _ if end > addresses.end => addresses.end,
                    Some(free_from) if free_from > start => free_from,
                    _ => {
                        *used += needed;
                        return self.place(start, length).map(|()| start);
                    }
                };
            *used += free_from - start;
        }
        Err(Error::limit("the device has no addresses left"))
    }

    /// Takes addresses of the caller's choice.
    pub fn place(&mut self, start: u64, length: u64) -> Result<()> {
        check_global(start, length)?;
        let last = self.entries.range(..start + length.max(1)).next_back();
        if last.is_some_and(|(&at, entry)| at + entry.length.max(1) > start) {
            return Err(Error::invalid(format!(
                "two allocations overlap at the address {start:#x}"
            )));
        }
        self.entries.insert(start, Entry { length, stored: None });
        Ok(())
    }

    /// Whether some bytes are within one allocation, from its start on.
    pub fn holds(&self, start: u64, length: u64) -> bool {
        self.entries.get(&start).is_some_and(|entry| length <= entry.length)
    }

    pub fn release(&mut self, start: u64) {
        self.entries.remove(&start);
    }

    /// The start of the allocation that an address is in, or just beyond.
    pub fn find(&self, address: u64) -> Option<u64> {
        let reach = Arena::of(address).gap() / 2;
        nearest(&self.entries, |entry| entry.length, (address, reach)).map(|(start, _)| start)
    }

    /// Whether an address has been given out, if only as part of a gap.
    pub fn has_used(&self, address: u64) -> bool {
        let arena = Arena::of(address);
        address
            .checked_sub(arena.addresses().start)
            .is_some_and(|offset| offset < self.used[arena as usize])
    }

    /// Keeps the bytes of the allocation that starts here, unless it has been released.
    pub fn store(&mut self, start: u64, stored: Stored) {
        self.entries.entry(start).and_modify(|entry| entry.stored = Some(stored));
    }

    /// Its bytes, if the heap has them.
    pub fn take(&mut self, start: u64) -> Option<Stored> {
        self.entries.get_mut(&start)?.stored.take()
    }
}

/// Refuses addresses that cannot be those of global memory.
fn check_global(start: u64, length: u64) -> Result<()> {
    let (end, windows) = (start.saturating_add(length), LOCAL..SHARED + (1 << WINDOW_BITS));
    match start > 0 && end < 2 * CONSTANT && (end < windows.start || start >= windows.end) {
        true => Ok(()),
        false => Err(Error::invalid(format!("global memory cannot be at the address {start:#x}"))),
    }
}

/// A heap that any thread can reach. It is never locked for longer than a look-up takes.
#[derive(Clone, Default)]
pub(crate) struct SharedHeap(Arc<Mutex<Heap>>);

impl SharedHeap {
    pub fn lock(&self) -> MutexGuard<'_, Heap> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Another heap, with copies of all that this one owns.
    pub fn duplicate(&self) -> Self {
        Self(Arc::new(self.lock().clone().into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_go_round_and_pass_over_what_is_alive() {
        let mut heap = Heap::default();
        let [kept, dead] = [0; 2].map(|_| heap.reserve(Arena::Malloc, 100).unwrap());
        heap.release(dead);
        assert!(heap.reserve(Arena::Malloc, 100).is_ok_and(|next| next > dead));
        assert_eq!((heap.find(kept + 200), heap.find(dead)), (Some(kept), None));

        heap.used[Arena::Malloc as usize] = GLOBAL - MALLOC - Arena::Malloc.gap();
        assert_eq!(heap.reserve(Arena::Malloc, 100), Ok(dead));
        assert!(heap.reserve(Arena::Malloc, GLOBAL).is_err());
    }
}
