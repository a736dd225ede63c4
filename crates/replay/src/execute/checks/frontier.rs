//! The accesses to global memory that lie beyond all earlier ones.
//!
//! Most kernels sweep each array once, from one end to the other. Such an access races with nothing, so
//! it is only listed. The list goes to the shadow if a later access falls behind the frontier.

use super::interval::Hull;
use super::page::Stamp;
use super::shadow::{Encounter, Shadow, Verdict};
use crate::execute::memory::part::{Part, Run, Spread};

/// All that is remembered of global memory.
#[derive(Default)]
pub(crate) struct Frontier {
    /// For each contested allocation, that of all its accesses.
    hulls: Vec<Hull>,
    listed: Vec<(Run, Stamp)>,
    shadow: Shadow,
}

impl Frontier {
    /// Lists a part if it is dense and beyond the others of its allocation, and tells whether it did. If not,
    /// the caller must put it in the [shadow](Self::shadow).
    #[inline(always)]
    pub(super) fn admit(
        &mut self,
        allocation: usize,
        part: &Part,
        stamp: &Stamp,
        budget: usize,
    ) -> bool {
        let (range, hull) = (part.hull(), self.hull(allocation));
        let is_beyond = !hull.meets(&range);
        hull.add(range.into());
        let &Part { lane, address, size, spread, .. } = part;
        match spread {
            Spread::Even { count, stride }
                if is_beyond && stride == size && self.list_bytes() < budget / 8 =>
            {
                self.listed.push((Run { lane, address, size, count }, *stamp));
                true
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn hull(&mut self, allocation: usize) -> &mut Hull {
        if allocation >= self.hulls.len() {
            self.hulls.resize(allocation + 1, Hull::default());
        }
        &mut self.hulls[allocation]
    }

    #[inline(always)]
    fn list_bytes(&self) -> usize {
        size_of_val(&self.listed[..])
    }

    /// With all that was listed.
    pub(super) fn shadow(&mut self) -> &mut Shadow {
        for (run, stamp) in self.listed.drain(..) {
            self.shadow.add(run, &stamp, false, &mut |_: Encounter| Verdict::KeepBoth);
        }
        &mut self.shadow
    }

    /// Whether the accesses of some later blocks meet those here, other than as reads meet reads.
    pub fn is_met_by(&mut self, later: &mut Self) -> bool {
        let may_meet =
            self.hulls.iter().zip(&later.hulls).any(|(own, new)| own.meets(&new.range()));
        may_meet && self.shadow().is_met_by(later.shadow())
    }

    /// Takes in the accesses of some later blocks, which [do not meet](Self::is_met_by) those here.
    pub fn append(&mut self, later: Self, budget: usize) {
        if self.list_bytes() + later.list_bytes() >= budget / 8 {
            self.shadow();
        }
        self.shadow.limit(budget);
        self.shadow.append(later.shadow);
        self.listed.extend(later.listed);
        later
            .hulls
            .into_iter()
            .enumerate()
            .for_each(|(allocation, hull)| self.hull(allocation).add(hull));
    }
}
