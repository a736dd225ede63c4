//! The checks of an access against the arrays that a launch was given.

use super::global::allow_write;
use super::mask::Mask;
use super::registers::{Registers, Slot};
use super::threads::Shape;
use crate::error::Result;
use crate::form::address::{self, Space};
use crate::form::program::Access;
use crate::view::View;

pub(super) const BETWEEN_ELEMENTS: &str = "an access goes between the elements of an array with strides; \
    a kernel gets only an array's address, so give it the strides too, or a contiguous copy";

/// The lanes' part in one load, store or atomic.
pub(super) struct Reach<'a> {
    pub registers: &'a Registers,
    pub access: &'a Access,
    pub address: Slot,
    pub lanes: &'a Mask,
}

impl Reach<'_> {
    /// Refuses a write to an array that is read-only.
    pub fn check_writable(&self, shape: &Shape) -> Result<()> {
        let meets = |view: &View, buffer, start, end| {
            (start..end).any(|byte| view.holds_from(buffer, byte) > 0)
        };
        let lane = self.first_lane(shape, |view| !view.is_writable, meets);
        allow_write(lane.is_none()).map_err(|error| error.in_lane(lane))
    }

    /// Whether a lane goes into a gap of one array that no other array fills.
    pub fn goes_between_elements(&self, shape: &Shape) -> bool {
        let leaves_all = |_: &View, buffer, mut start: usize, end| {
            while start < end {
                match shape.views.iter().map(|view| view.holds_from(buffer, start)).max() {
                    Some(held @ 1..) => start = start.saturating_add(held),
                    _ => return true,
                }
            }
            false
        };
        self.first_lane(shape, |view| !view.axes.is_empty(), leaves_all).is_some()
    }

    /// The first lane that is near a chosen view, and whose buffer, start and end satisfy `is_wrong`.
    fn first_lane(
        &self,
        shape: &Shape,
        is_chosen: impl Fn(&View) -> bool,
        is_wrong: impl Fn(&View, usize, usize, usize) -> bool,
    ) -> Option<usize> {
        if self.access.space != Space::Generic {
            return None;
        }
        let first_in = |view: &View| {
            self.lanes.lanes().find(|&lane| {
                let address = self.access.generic(self.registers.get(self.address, lane));
                let (region, start) = address::split(address);
                let (buffer, start) = (region.wrapping_sub(shape.first_buffer), start as usize);
                let end = start + self.access.size();
                view.is_near(buffer, start, end) && is_wrong(view, buffer, start, end)
            })
        };
        shape.views.iter().filter(|view| is_chosen(view)).filter_map(first_in).min()
    }
}
