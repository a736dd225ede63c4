//! The accesses to global memory in which no two threads meet.
//!
//! In most kernels each thread keeps to its own elements. Their accesses are then only listed. Mostly
//! the shapes prove that: each lies beyond all earlier ones, or in step with the latest. Where they do not, a
//! mark for each byte can. Once two threads may meet, the list goes to the shadow.

use super::interval::Hull;
use super::marks::Marks;
use super::page::Stamp;
use super::races::unopposed;
use super::shadow::{Encounter, Shadow};
use crate::execute::gang::Gang;
use crate::execute::memory::part::{Kept, Part, Spread};
use crate::execute::memory::region::Region;
use crate::execute::memory::span::Distances;
use crate::execute::shape::Shape;
use crate::form::site::Role;

/// A new part is compared with so many of the latest.
const WINDOW: usize = 16;
/// It may repeat one of so many that its block has made.
const LONGEST_REPEAT: usize = 64;

/// All that is remembered of global memory.
#[derive(Default)]
pub(crate) struct Frontier {
    /// For each contested allocation, that of all its accesses, and that of those behind the window.
    hulls: Vec<(Hull, Hull)>,
    listed: Vec<Sweep>,
    /// The bytes that those have elsewhere.
    boxed_bytes: usize,
    /// So many of those are behind the window.
    passed: usize,
    /// The bytes of the first `marked`. They are marked only once shapes tell too little.
    marks: Marks,
    marked: usize,
    shadow: Shadow,
    /// Some accesses are in the shadow, or have been forgotten. Marks are then of no more use.
    has_shadow: bool,
    /// A listed access may be that of such a gang, whose first block is in its stamp.
    gang: Gang,
    /// The most bytes of the shadow, to which the list can add an eighth. Until there is one, the list may have them.
    budget: usize,
    has_forgotten: bool,
}

/// Some lanes whose bytes lie apart.
struct Sweep {
    stamp: Stamp,
    allocation: usize,
    kept: Kept,
}

impl Sweep {
    #[inline(always)]
    fn part(&self) -> Part<'_> {
        self.kept.in_region(Region::Global(0))
    }

    /// Takes in a part that goes on where it ends, and tells whether it did.
    #[inline(always)]
    fn extend(&mut self, next: &Part, stamp: &Stamp) -> bool {
        let Kept { address, size, lane, spread: Spread::Even { count, stride } } = &mut self.kept
        else {
            return false;
        };
        let end = (*lane as usize + *count, *address + (*count * *stride) as u64);
        match next.spread {
            Spread::Even { count: more, stride: own }
                if ((next.lane, next.address), next.size, own)
                    == (end, *size as usize, *stride)
                    && *stamp == self.stamp =>
            {
                *count += more;
                true
            }
            _ => false,
        }
    }

    /// Whether their shapes show that no two threads meet. Not even readers may, since which of those the
    /// shadow keeps would then depend on when the list went there, and so on the host's threads.
    fn is_apart_from(&self, new: &Part, stamp: &Stamp) -> bool {
        let old = self.part();
        if !Hull::from(old.hull()).meets(&new.hull()) {
            return true;
        }
        let (Spread::Even { stride, .. }, Spread::Even { stride: new_stride, .. }) =
            (old.spread, new.spread)
        else {
            return false;
        };
        let gap = new.origin(stride).wrapping_sub(old.origin(stride)) as i64;
        let [size, new_size, stride, new_stride] =
            [old.size, new.size, stride, new_stride].map(|x| x as i64);
        let interleaves = || (size..=stride - new_size).contains(&gap.rem_euclid(stride));
        let keeps_to_its_lanes =
            self.stamp.block == stamp.block && (size - stride..=stride - new_size).contains(&gap);
        stride == new_stride && (keeps_to_its_lanes || interleaves())
    }
}

impl Frontier {
    pub fn new(budget: usize, shape: &Shape) -> Self {
        let marks = Marks::new(shape.checklist.as_ref().map_or(1, |list| list.least_element));
        Self { budget, gang: shape.threads.gang, marks, ..Self::default() }
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    /// Whether its shadow has gone over that, and started afresh.
    pub fn has_forgotten(&self) -> bool {
        self.has_forgotten
    }

    /// If not, no two threads have met.
    pub fn has_shadow(&self) -> bool {
        self.has_shadow
    }

    /// Lists a part if it plainly races with nothing, and tells whether it did. If not, the caller
    /// must offer its chunks, or else put it in the [shadow](Self::shadow).
    #[inline(always)]
    pub(super) fn admit(&mut self, allocation: usize, part: &Part, stamp: &Stamp) -> bool {
        let (range, has_lanes_apart) = (part.hull(), part.has_lanes_apart());
        let is_beyond = has_lanes_apart && !self.hulls(allocation).0.meets(&range);
        let is_admitted = self.has_room(0) && (is_beyond || self.is_alone(allocation, part, stamp));
        // A whole access that is refused must leave its chunks their own chance.
        if is_admitted {
            self.reach(allocation, part);
            self.list(allocation, part, stamp);
        }
        is_admitted
    }

    /// Notes where a part lies, which goes to the shadow unless it is listed.
    #[inline(always)]
    pub(super) fn reach(&mut self, allocation: usize, part: &Part) {
        self.hulls(allocation).0.add(part.hull().into());
    }

    #[inline(always)]
    fn list(&mut self, allocation: usize, part: &Part, stamp: &Stamp) {
        let (is_marked, count) = (self.marked > self.listed.len(), self.listed.len());
        if self.listed[self.passed..].last_mut().is_some_and(|last| last.extend(part, stamp)) {
            self.marked = if is_marked { count } else { self.marked.min(count - 1) };
        } else {
            self.boxed_bytes +=
                usize::from(matches!(part.spread, Spread::Listed { .. })) * size_of::<Distances>();
            self.listed.push(Sweep { stamp: *stamp, allocation, kept: Kept::of(part) });
        }
    }

    /// Whether no other thread has reached the bytes of any of a part's lanes. If it marks those, it
    /// counts the part among the marked ones.
    #[inline(never)]
    fn is_alone(&mut self, allocation: usize, part: &Part, stamp: &Stamp) -> bool {
        // Where everything is marked, one look mostly tells that its threads have not been there before.
        let is_all_marked = self.marked == self.listed.len() && !self.has_shadow;
        let is_known = (!is_all_marked || self.marks.has(part.address))
            && (self.repeats(part, stamp)
                || part.has_lanes_apart() && self.is_in_step(allocation, part, stamp));
        is_known || !self.has_shadow && self.mark_new(part)
    }

    /// Whether its threads have been to the same bytes before. It drops the accesses that the new one stands for.
    fn repeats(&mut self, new: &Part, stamp: &Stamp) -> bool {
        let (mut index, mut is_found) = (self.listed.len(), false);
        let first = index.saturating_sub(LONGEST_REPEAT);
        while index > first && self.listed[index - 1].stamp.block == stamp.block {
            index -= 1;
            let old = &self.listed[index];
            is_found = is_found || new.is_among(&old.part());
            // Whatever races with a thread's read or write races with its later write too.
            let is_outdone = matches!(
                (old.stamp.role, stamp.role),
                (Role::Read | Role::Write, Role::Write) | (Role::Read, Role::Read)
            );
            if is_found && is_outdone && new.is_same_as(&old.part()) {
                self.listed.remove(index);
                self.passed -= usize::from(index < self.passed);
                self.marked -= usize::from(index < self.marked);
            }
        }
        is_found
    }

    fn is_in_step(&mut self, allocation: usize, new: &Part, stamp: &Stamp) -> bool {
        let start = self.listed.len().saturating_sub(WINDOW).max(self.passed);
        for old in &self.listed[std::mem::replace(&mut self.passed, start)..start] {
            self.hulls[old.allocation].1.add(old.part().hull().into());
        }
        !self.hulls(allocation).1.meets(&new.hull())
            && self.listed[start..].iter().all(|old| old.is_apart_from(new, stamp))
    }

    /// Tells whether no byte had a mark, and no two lanes meet. If some did, the list will go to the shadow.
    fn mark_new(&mut self, part: &Part) -> bool {
        if !part.has_lanes_apart() && !matches!(part.spread, Spread::Listed { .. }) {
            return false;
        }
        self.mark_listed();
        let is_new = self.marks.add(part);
        self.marked += usize::from(is_new);
        is_new
    }

    fn mark_listed(&mut self) {
        for old in &self.listed[std::mem::replace(&mut self.marked, self.listed.len())..] {
            self.marks.add(&old.part());
        }
    }

    #[inline(always)]
    fn hulls(&mut self, allocation: usize) -> &mut (Hull, Hull) {
        if allocation >= self.hulls.len() {
            self.hulls.resize(allocation + 1, Default::default());
        }
        &mut self.hulls[allocation]
    }

    /// The host's bytes that the list takes.
    #[inline(always)]
    pub fn list_bytes(&self) -> usize {
        size_of_val(&self.listed[..]) + self.boxed_bytes
    }

    pub fn marks_bytes(&self) -> usize {
        self.marks.size()
    }

    #[inline(always)]
    fn has_room(&self, more: usize) -> bool {
        self.list_bytes() + self.marks.size() + more
            < if self.has_shadow { self.budget / 8 } else { self.budget }
    }

    fn pass_all(&mut self) {
        self.hulls.iter_mut().for_each(|(all, behind)| *behind = *all);
        self.passed = self.listed.len();
    }

    /// With all that was listed.
    pub(super) fn shadow(&mut self) -> &mut Shadow {
        if !std::mem::replace(&mut self.has_shadow, true) {
            self.marks = Marks::default();
        }
        for sweep in self.listed.drain(..) {
            sweep.part().each_run(|whole| {
                for (block, run) in whole.by_blocks(self.gang.width) {
                    let stamp = Stamp { block: sweep.stamp.block + block, ..sweep.stamp };
                    self.shadow
                        .add(run, &stamp, false, &mut |met: Encounter| unopposed(&met, &stamp));
                }
            });
        }
        self.listed.shrink_to(self.budget / 8 / size_of::<Sweep>());
        (self.boxed_bytes, self.marked) = (0, 0);
        self.pass_all();
        self.has_forgotten |= self.shadow.limit(self.budget);
        &mut self.shadow
    }

    /// Whether the accesses of some later blocks meet those here, other than as reads meet reads.
    pub fn is_met_by(&mut self, later: &mut Self) -> bool {
        if !self.hulls.iter().zip(&later.hulls).any(|(own, new)| own.0.meets(&new.0.range())) {
            return false;
        }
        if !(self.has_shadow || later.has_shadow) {
            self.mark_listed();
            later.mark_listed();
            if !self.marks.meets(&later.marks) {
                return false;
            }
        }
        self.shadow().is_met_by(later.shadow())
    }

    /// Takes in the accesses of some later blocks, which [do not meet](Self::is_met_by) those here.
    pub fn append(&mut self, later: Self) {
        if later.has_shadow && !self.has_shadow || !self.has_room(later.list_bytes()) {
            self.shadow();
        }
        if (self.marked, later.marked) == (self.listed.len(), later.listed.len())
            && !self.has_shadow
        {
            self.marks.add_all(&later.marks);
            self.marked += later.marked;
        }
        self.has_forgotten |= self.shadow.limit(self.budget);
        self.shadow.append(later.shadow);
        self.listed.extend(later.listed);
        self.boxed_bytes += later.boxed_bytes;
        for (allocation, (all, _)) in later.hulls.into_iter().enumerate() {
            self.hulls(allocation).0.add(all);
        }
        self.pass_all();
    }
}
