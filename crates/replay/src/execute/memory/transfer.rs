//! What a load or a store is given.

use super::part::Watcher;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};
use crate::form::program::Access;

/// A load's or a store's registers.
pub(crate) struct Transfer<'a> {
    pub registers: &'a mut Registers,
    pub access: &'a Access,
    pub address: Slot,
    /// A slot for each element.
    pub values: &'a [Slot],
    pub lanes: &'a Mask,
    pub watcher: Option<&'a mut dyn Watcher>,
}
