//! A device: the one address space that modules, arrays and launches have in common.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::Result;
use crate::execute::{Arena, SharedHeap};

/// A modelled card. It owns its [modules'](crate::Module) variables and what kernels get from `malloc`,
/// and gives lasting addresses to the host's arrays. Its launches run one after another.
///
/// A clone is the same device.
#[derive(Clone, Default)]
pub struct Device {
    pub(crate) heap: SharedHeap,
    turn: Arc<Mutex<()>>,
}

/// Addresses on a [`Device`], for some bytes that the host keeps. A launch that has those as a buffer
/// gives this [address](crate::Launch::addresses) with them. Once it is dropped, a pointer to them is a fault.
pub struct Reservation {
    heap: SharedHeap,
    address: u64,
}

impl Device {
    /// Addresses for so many bytes, far from any others and with any alignment that a kernel can ask
    /// for. They depend only on what the device has given out before.
    ///
    /// # Errors
    /// If it has none left, which takes tens of millions of live reservations.
    pub fn reserve(&self, length: usize) -> Result<Reservation> {
        self.reserve_in(Arena::Global, length as u64)
    }

    pub(crate) fn reserve_in(&self, arena: Arena, length: u64) -> Result<Reservation> {
        let address = self.heap.lock().reserve(arena, length)?;
        Ok(Reservation { heap: self.heap.clone(), address })
    }

    pub(crate) fn reserve_at(&self, address: u64, length: u64) -> Result<Reservation> {
        self.heap.lock().place(address, length)?;
        Ok(Reservation { heap: self.heap.clone(), address })
    }

    /// The address of each of a launch's buffers, with reservations for those that had none.
    pub(crate) fn place(
        &self,
        given: &[Option<u64>],
        buffers: &[&mut [u8]],
    ) -> Result<(Vec<u64>, Vec<Reservation>)> {
        let (mut addresses, mut reservations) = (Vec::new(), Vec::new());
        for (index, bytes) in buffers.iter().enumerate() {
            let length = bytes.len() as u64;
            let reservation = match given.get(index).and_then(Option::as_ref) {
                Some(address)
                    if !addresses.contains(address) && self.heap.lock().holds(*address, length) =>
                {
                    addresses.push(*address);
                    continue;
                }
                Some(&address) => self.reserve_at(address, length)?,
                None => self.reserve(bytes.len())?,
            };
            addresses.push(reservation.address);
            reservations.push(reservation);
        }
        Ok((addresses, reservations))
    }

    /// Another device, with copies of all that this one owns.
    pub(crate) fn duplicate(&self) -> Self {
        Self { heap: self.heap.duplicate(), turn: Arc::default() }
    }

    /// Waits for any launch to end, and keeps others from starting.
    pub(crate) fn borrow(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation {
    /// That of the first byte.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.heap.lock().release(self.address);
    }
}

impl fmt::Debug for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reservation({:#x})", self.address)
    }
}
