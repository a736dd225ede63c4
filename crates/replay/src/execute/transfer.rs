//! What a load or a store is given.

use super::mask::Mask;
use super::registers::{Registers, Slot};
use crate::form::program::Access;

/// A load's or a store's registers.
pub(super) struct Transfer<'a> {
    pub registers: &'a mut Registers,
    pub access: &'a Access,
    pub address: Slot,
    /// A slot for each element.
    pub values: &'a [Slot],
    pub lanes: &'a Mask,
}
