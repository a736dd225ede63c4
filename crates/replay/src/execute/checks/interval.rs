//! The accesses to shared memory since the block's last barrier, by their shapes.
//!
//! Between two barriers, most kernels only read a tile, or write parts that lie apart. The shapes prove
//! that for a warp or a block at once, and the next barrier drops them unread. Where shapes interleave, as
//! with a swizzle, their bytes can still prove it, or the owners of those. Only if one cannot be proved harmless do they all go to the
//! shadow, lane by lane.

use std::collections::VecDeque;
use std::ops::Range;

use super::bytes::{ByteSet, hull_in_block, in_block};
use super::owners::Owners;
use super::page::Stamp;
use crate::execute::memory::part::{Kept, Part, Spread};
use crate::execute::memory::region::Region;
use crate::execute::memory::span::Distances;
use crate::form::site::Role;

/// A new part is compared with at most so many of one class.
const MOST_COMPARED: usize = 32;
/// With more parts than this, the shadow takes less memory.
const MOST_PARTS: usize = 1 << 13;
/// The shapes of stores that are remembered to be harmless.
const MOST_KNOWN: usize = 8;

#[derive(Default)]
pub(super) struct Interval {
    /// The reads, the atomics and the stores.
    classes: [Class; 3],
    /// The lanes, the size and the distances of the latest stores whose lanes lay apart, since a loop repeats those.
    apart: VecDeque<(u64, usize, Distances)>,
    /// It is empty between uses.
    scratch: ByteSet,
}

#[derive(Default)]
struct Class {
    parts: Vec<Logged>,
    /// The hull of those, and that of the ones in the shadow.
    hull: Hull,
    in_shadow: Hull,
    /// The bytes of its first `marked` parts. They are marked only once a hull tells too little.
    bytes: ByteSet,
    marked: usize,
    /// The same for the first `owned`, once the bytes have told too little.
    owners: Option<Owners>,
    owned: usize,
}

impl Class {
    fn clear(&mut self) {
        if self.parts.is_empty() {
            return;
        }
        let bytes = in_block(self.hull.0)..in_block(self.hull.1 - 1) + 1;
        if std::mem::take(&mut self.marked) > 0 {
            self.bytes.reserve(bytes.end);
            self.bytes.set(bytes.clone(), false);
        }
        if std::mem::take(&mut self.owned) > 0 {
            self.owners.get_or_insert_default().clear(bytes);
        }
        self.parts.clear();
        self.hull = Hull::default();
    }
}

struct Logged {
    stamp: Stamp,
    hull: Hull,
    kept: Kept,
}

/// From the lowest of some addresses to just beyond the highest.
#[derive(Clone, Copy)]
pub(super) struct Hull(u64, u64);

impl From<Range<u64>> for Hull {
    #[inline(always)]
    fn from(range: Range<u64>) -> Self {
        Self(range.start, range.end)
    }
}

impl Default for Hull {
    fn default() -> Self {
        Self(u64::MAX, 0)
    }
}

impl Hull {
    pub fn range(self) -> Range<u64> {
        self.0..self.1
    }

    #[inline(always)]
    pub fn meets(self, other: &Range<u64>) -> bool {
        self.0 < other.end && other.start < self.1
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        *self = Self(self.0.min(other.0), self.1.max(other.1));
    }
}

const READS: usize = 0;
const ATOMICS: usize = 1;
const STORES: usize = 2;

#[inline(always)]
fn class_of(role: Role) -> usize {
    match role {
        Role::Atomic => ATOMICS,
        _ if role.stores() => STORES,
        _ => READS,
    }
}

impl Interval {
    #[inline(always)]
    pub fn clear(&mut self) {
        for class in &mut self.classes {
            class.clear();
            class.in_shadow = Hull::default();
        }
    }

    /// Keeps a part if it plainly races with nothing, and tells whether it did. If not, the caller must offer
    /// its chunks, or else [give it up](Self::drain).
    #[inline(always)]
    pub fn admit(&mut self, part: &Part, stamp: &Stamp) -> bool {
        let (own, range) = (class_of(stamp.role), part.hull());
        self.is_apart(part, &range, STORES)
            && (own == READS || self.is_apart(part, &range, READS))
            && (own == ATOMICS || self.is_apart(part, &range, ATOMICS))
            && (own != STORES || part.has_lanes_apart() || self.has_lanes_apart(part))
            && self.keep(part, stamp)
    }

    /// The same, whatever it may race with.
    #[inline(always)]
    pub fn keep(&mut self, part: &Part, stamp: &Stamp) -> bool {
        let (class, hull) = (&mut self.classes[class_of(stamp.role)], Hull::from(part.hull()));
        let has_room = class.parts.len() < MOST_PARTS;
        if has_room {
            class.hull.add(hull);
            class.parts.push(Logged { stamp: *stamp, hull, kept: Kept::of(part) });
        }
        has_room
    }

    #[inline(always)]
    fn is_apart(&mut self, part: &Part, hull: &Range<u64>, index: usize) -> bool {
        let class = &self.classes[index];
        let is_harmless = |old: &Logged| !old.hull.meets(hull) || part.is_in_step_with(&old.part());
        !class.in_shadow.meets(hull)
            && (!class.hull.meets(hull)
                || class.parts.len() <= MOST_COMPARED && class.parts.iter().all(is_harmless)
                || self.misses_others_bytes(part, index))
    }

    #[inline(never)]
    fn misses_others_bytes(&mut self, part: &Part, index: usize) -> bool {
        let Class { parts, hull, bytes, marked, owners, owned, .. } = &mut self.classes[index];
        if owners.is_none() {
            bytes.reserve(hull_in_block(part).end.max(in_block(hull.1 - 1) + 1));
            for old in &parts[std::mem::replace(marked, parts.len())..] {
                bytes.set_part(&old.part(), true);
            }
            if !bytes.meets(part) {
                return true;
            }
        }
        let owners = owners.get_or_insert_default();
        parts[std::mem::replace(owned, parts.len())..]
            .iter()
            .for_each(|old| owners.add(&old.part()));
        owners.are_free_for(part)
    }

    #[inline(never)]
    fn has_lanes_apart(&mut self, part: &Part) -> bool {
        let Spread::Listed { lanes, distances, .. } = part.spread else { return false };
        let is_known = |known: &(u64, usize, Distances)| {
            (known.0, known.1, &known.2) == (lanes, part.size, distances)
        };
        if self.apart.iter().any(is_known) {
            return true;
        }
        self.scratch.reserve(hull_in_block(part).end);
        let is_apart = self.scratch.has_lanes_apart(part);
        if is_apart {
            self.apart.truncate(MOST_KNOWN - 1);
            self.apart.push_front((lanes, part.size, *distances));
        }
        is_apart
    }

    /// A new part goes to the shadow. Before it go all that were kept, with the stores last.
    pub fn drain(&mut self, (new, stamp): (&Part, &Stamp), mut visit: impl FnMut(&Part, &Stamp)) {
        self.classes[class_of(stamp.role)].in_shadow.add(new.hull().into());
        self.classes
            .iter()
            .flat_map(|class| &class.parts)
            .for_each(|old| visit(&old.part(), &old.stamp));
        for class in &mut self.classes {
            class.in_shadow.add(class.hull);
            class.clear();
        }
    }
}

impl Logged {
    #[inline(always)]
    fn part(&self) -> Part<'_> {
        self.kept.in_region(Region::Shared(0))
    }
}
