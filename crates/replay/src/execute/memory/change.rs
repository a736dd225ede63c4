//! The ways to change some of the bytes in a range. A journal keeps these, to make them later.

use std::sync::Arc;

use mufu::Simulator;

use super::layout::Layout;
use super::update::Updater;

pub(crate) enum Change<'a> {
    Scatter(Rows<'a>),
    /// A layout whose lanes lie apart, and a row for each lane of the tile up to its last.
    Laid(&'a Arc<Layout>, &'a [u8]),
    /// Each row is an operand. If there is room for them, it gives the old elements.
    Update(Updater, Rows<'a>, Option<&'a mut [u64]>),
}

/// What some lanes store, each at its own location.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    /// In units of a row's size. There is at least one.
    pub locations: &'a [u32],
    /// The rows, side by side.
    pub bytes: &'a [u8],
}

impl Change<'_> {
    /// It tells whether the bytes may now be other than they were.
    pub fn make(self, simulator: Simulator, to: &mut [u8]) -> bool {
        match self {
            Self::Scatter(rows) => rows.put(to),
            Self::Laid(layout, rows) => {
                layout.moves.put(simulator.backend, layout.kind.size.into(), rows, to)
            }
            Self::Update(updater, Rows { locations, bytes }, olds) => {
                return updater.apply(simulator, (locations, bytes), to, olds);
            }
        }
        true
    }
}

impl Rows<'_> {
    fn put(self, to: &mut [u8]) {
        fn sized<const SIZE: usize>(Rows { locations, bytes }: Rows, to: &mut [u8]) {
            let to = to.as_chunks_mut::<SIZE>().0;
            for (&location, row) in locations.iter().zip(bytes.as_chunks().0) {
                to[location as usize] = *row;
            }
        }
        let by_size = [sized::<1>, sized::<2>, sized::<4>, sized::<8>, sized::<16>, sized::<32>];
        by_size[(self.bytes.len().ilog2() - self.locations.len().ilog2()) as usize](self, to)
    }
}
