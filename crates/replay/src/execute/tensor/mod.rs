//! The tensor cores, and the tensor memory accelerator that feeds them.

pub(super) mod boxes;
pub(super) mod descriptor;
mod fragments;
pub(super) mod multiply;
pub(super) mod sparse;

/// Where 16 bytes lie that would be at this address with no swizzle. Within each `span` bytes, their order
/// depends on which of eight runs of 128 bytes that is, as counted from the run `first`.
#[inline(always)]
fn swizzled(address: u32, span: u32, first: u32) -> u32 {
    address ^ ((address >> 7).wrapping_sub(first) << 4 & span.saturating_sub(16))
}
