//! Where the core matrices of a `wgmma`'s factor lie in shared memory.

use std::ops::Range;

use super::swizzled;
use crate::form::product::CORE_LINES;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Descriptor {
    /// These four are in bytes. The manual calls the second and the third the leading and the stride dimension's offsets.
    start: u32,
    leading: u32,
    stride: u32,
    /// That of the swizzle. With none it is 16.
    span: u32,
    base_offset: u32,
    is_transposed: bool,
}

impl Descriptor {
    pub fn new(bits: u64, is_transposed: bool) -> Self {
        let bytes = |shift: u32| ((bits >> shift) as u32 & 0x3fff) << 4;
        let (span, base_offset) =
            ([16, 128, 64, 32][(bits >> 62) as usize], (bits >> 49) as u32 & 7);
        Self {
            start: bytes(0),
            leading: bytes(16),
            stride: bytes(32),
            span,
            base_offset,
            is_transposed,
        }
    }

    /// The offset of each 16 bytes of the core matrix with this index across the lines, and this one along k.
    #[inline(always)]
    pub fn core(&self, across: usize, along: usize) -> [u32; CORE_LINES] {
        let ([within, first], span) = (self.start_of(across, along), self.span);
        let mut offsets = [0; CORE_LINES];
        for (offset, row) in offsets.iter_mut().zip(0..) {
            *offset = swizzled(within + first + row * span, span, self.base_offset);
        }
        offsets
    }

    /// Of that core before the swizzle: its distance within a span, and all the rest.
    #[inline(always)]
    fn start_of(&self, across: usize, along: usize) -> [u32; 2] {
        let Self { start, leading, stride, span, .. } = *self;
        // The cores that lie side by side within a span, and the ones that lie one stride apart.
        let (inner, outer) = match self.is_transposed && span > 16 {
            true => (across as u32, along as u32),
            false => (along as u32, across as u32),
        };
        [
            (16 * inner) & (span - 1),
            start + ((16 * inner) >> span.ilog2()) * leading + outer * stride,
        ]
    }
}

/// The cores of some lines, with all of k.
#[derive(Clone, PartialEq)]
pub(crate) struct Cores {
    pub descriptor: Descriptor,
    pub across: Range<usize>,
    pub depth: usize,
}

impl Cores {
    /// Each one's index across the lines, with the offset of each 16 bytes.
    pub fn each(&self) -> impl Iterator<Item = (usize, [u32; CORE_LINES])> {
        self.across.clone().flat_map(move |across| {
            (0..self.depth).map(move |along| (across, self.descriptor.core(across, along)))
        })
    }

    /// Some whole spans that hold them all.
    pub fn hull(&self) -> Range<usize> {
        let (span, [_, first]) =
            (self.descriptor.span, self.descriptor.start_of(self.across.start, 0));
        let [_, last] = self.descriptor.start_of(self.across.end - 1, self.depth - 1);
        let inner = if self.descriptor.is_transposed { self.across.end } else { self.depth };
        let end = last + span.min(16 * inner as u32) + (CORE_LINES as u32 - 1) * span;
        (first & !(span - 1)) as usize..end.next_multiple_of(span) as usize
    }
}
