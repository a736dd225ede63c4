//! The part of a buffer that an array holds.

/// The bytes of an array's elements, which lie in one of a launch's buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// Which of the launch's buffers it is in.
    pub buffer: usize,
    /// Its lowest byte there.
    pub start: usize,
    /// The bytes of each run of elements that lie side by side.
    pub run: usize,
    /// How the runs repeat: the count and the stride in bytes of each axis, the widest stride first.
    /// An array with no gaps has none.
    pub axes: Vec<(usize, usize)>,
    /// If not, a write to it stops the launch, whichever argument the address came from.
    pub is_writable: bool,
}

impl View {
    /// Whether some bytes of a buffer reach between its lowest byte and its highest.
    pub(crate) fn is_near(&self, buffer: usize, start: usize, end: usize) -> bool {
        let reach = |length: usize, &(count, stride): &(usize, usize)| {
            length.saturating_add(count.saturating_sub(1).saturating_mul(stride))
        };
        buffer == self.buffer
            && self.start < end
            && start.saturating_sub(self.start) < self.axes.iter().fold(self.run, reach)
    }

    /// How many bytes it holds from this one on, up to the next gap.
    pub(crate) fn holds_from(&self, buffer: usize, byte: usize) -> usize {
        let within_axis = |rest: usize, &(count, stride): &(usize, usize)| {
            rest - stride * rest.checked_div(stride).unwrap_or(0).min(count.saturating_sub(1))
        };
        let rest = byte.checked_sub(self.start).filter(|_| buffer == self.buffer);
        rest.map_or(0, |rest| self.run.saturating_sub(self.axes.iter().fold(rest, within_axis)))
    }
}
