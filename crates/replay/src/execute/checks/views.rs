//! The checks of an access against the arrays that a launch was given.

use crate::error::Result;
use crate::execute::memory::global::allow_write;
use crate::execute::shape::Shape;
use crate::view::View;

pub(crate) const BETWEEN_ELEMENTS: &str = "an access goes between the elements of an array with strides; \
    a kernel gets only an array's address, so give it the strides too, or a contiguous copy";

/// The generic address and the size of one lane's access.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub address: u64,
    pub size: usize,
}

impl Reach {
    /// Refuses a write to an array that is read-only.
    pub fn check_writable(&self, shape: &Shape) -> Result<()> {
        let meets = |view: &View, buffer, start, end| {
            (start..end).any(|byte| view.holds_from(buffer, byte) > 0)
        };
        allow_write(!self.is_wrong(shape, |view| !view.is_writable, meets))
    }

    /// Whether it goes into a gap of one array that no other array fills.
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
        self.is_wrong(shape, |view| !view.axes.is_empty(), leaves_all)
    }

    /// Whether it is near a chosen view, with a buffer, a start and an end that `fail`.
    fn is_wrong(
        &self,
        shape: &Shape,
        is_chosen: impl Fn(&View) -> bool,
        fail: impl Fn(&View, usize, usize, usize) -> bool,
    ) -> bool {
        shape.views.iter().filter(|view| is_chosen(view)).any(|view| {
            let start =
                shape.buffers.get(view.buffer).and_then(|&buffer| self.address.checked_sub(buffer));
            start.and_then(|start| usize::try_from(start).ok()).is_some_and(|start| {
                let end = start.saturating_add(self.size);
                view.is_near(view.buffer, start, end) && fail(view, view.buffer, start, end)
            })
        })
    }
}
