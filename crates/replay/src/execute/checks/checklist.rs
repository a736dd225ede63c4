//! What one launch's checks look at.
//!
//! Most loads are from arrays that the kernel never writes. Their sites are never looked at, and those
//! arrays get no shadow.

use std::ops::Range;

use crate::execute::memory::region::Extent;
use crate::form::address::Space;
use crate::form::program::{Effect, Program};
use crate::form::site::{Array, Base, Role, Site};

/// The shadow of global memory may have this many bytes even if the buffers have fewer.
const LEAST_SHADOW_BYTES: usize = 4 << 20;

pub(crate) struct Checklist<'a> {
    pub sites: &'a [Site],
    pub arrays: &'a [Array],
    /// By site.
    is_watched: Vec<bool>,
    /// The same for the start of the allocation that each should reach, where that is known.
    targets: Vec<Option<u64>>,
    /// The allocations in which accesses may race; `None` if they may in any.
    contested: Option<Vec<Range<u64>>>,
    /// Some thread may wait for a flag that another of its block sets.
    pub has_flags: bool,
    /// Some product or copy reads shared memory asynchronously.
    pub has_readings: bool,
    /// Only loads, stores and atomics reach shared memory, and only those of its own block.
    pub has_precedents: bool,
    /// The least size of an element in the global memory that is watched.
    pub least_element: u8,
    /// It leaves room for the frontier's list, and for the blocks that run ahead.
    pub shadow_bytes: usize,
}

impl<'a> Checklist<'a> {
    /// `arguments` are the kernel's words, and the launch's buffers have so many `bytes`.
    pub fn new(
        program: &'a Program,
        arguments: &[u64],
        bytes: usize,
        mut find: impl FnMut(u64) -> Option<Extent>,
    ) -> Self {
        let Program { sites, arrays, .. } = program;
        let is_global = |site: &Site| {
            site.space == Space::Generic && !matches!(site.base, Some(Base::Array(_)))
        };
        let mut allocation = |site: &Site| match site.base? {
            Base::Argument(word) => find(arguments[word]),
            Base::Address(address) => find(address),
            Base::Array(_) => None,
        };
        let mut addresses =
            |site| allocation(site).map(|extent| extent.start..extent.start + extent.length as u64);
        let targets: Vec<_> =
            sites.iter().map(|site| is_global(site).then(|| addresses(site))).collect();

        // Each allocation with each role that reaches it. An unknown one may be any.
        let mut uses: Vec<(&Option<Range<u64>>, Role)> = Vec::new();
        for (site, target) in sites.iter().zip(&targets) {
            uses.extend(
                target.as_ref().map(|target| (target, site.role)).filter(|new| !uses.contains(new)),
            );
        }
        let may_race = |&(target, role): &(&Option<Range<u64>>, Role)| {
            let may_meet =
                |other: &Option<_>| target.is_none() || other.is_none() || target == other;
            uses.iter().any(|&(other, other_role)| {
                may_meet(other) && role.conflicts_with(other_role, true)
            })
        };
        let written = uses.iter().filter(|each| {
            !matches!(each.1, Role::Read | Role::Guess | Role::VolatileRead) && may_race(each)
        });
        let contested = written.map(|(target, _)| (*target).clone()).collect();
        let is_watched = |(site, target): (&Site, &Option<Option<_>>)| match target {
            Some(known @ Some(_)) => may_race(&(known, site.role)),
            _ => true,
        };
        let is_watched: Vec<_> = sites.iter().zip(&targets).map(is_watched).collect();
        let watched = sites
            .iter()
            .zip(&is_watched)
            .filter(|&(site, &is_watched)| is_watched && is_global(site));
        Self {
            least_element: watched.map(|(site, _)| site.element).min().unwrap_or(1),
            is_watched,
            targets: targets.iter().map(|target| Some(target.as_ref()?.as_ref()?.start)).collect(),
            contested,
            has_flags: sites
                .iter()
                .any(|site| site.steers && matches!(site.role, Role::Poll | Role::Atomic)),
            has_readings: program.effects().any(|(effect, _)| match effect {
                Effect::Product(product) => product.is_of_a_warpgroup(),
                Effect::TensorCopy(copy) => !copy.is_load(),
                Effect::Copy(copy) => copy.from.space != Space::Generic,
                _ => false,
            }),
            has_precedents: !program.has_clusters
                && !program.effects().any(|(effect, _)| is_asynchronous(effect)),
            shadow_bytes: (bytes / 8 * 5).max(LEAST_SHADOW_BYTES),
            sites,
            arrays,
        }
    }

    #[inline(always)]
    pub fn watches(&self, site: u32) -> bool {
        self.is_watched[site as usize]
    }

    /// Whether a site only moves data, and orders nothing.
    #[inline(always)]
    pub fn is_plain(&self, site: u32) -> bool {
        matches!(self.sites[site as usize].role, Role::Read | Role::Guess | Role::Write)
    }

    #[inline(always)]
    pub fn target(&self, site: u32) -> Option<u64> {
        self.targets[site as usize]
    }

    /// A number for an address's allocation, if accesses may race there.
    #[inline(always)]
    pub fn contested(&self, address: u64) -> Option<usize> {
        let Some(all) = &self.contested else { return Some(0) };
        all.iter().position(|range| range.contains(&address))
    }
}

fn is_asynchronous(effect: &Effect) -> bool {
    matches!(
        effect,
        Effect::Copy(_) | Effect::TensorCopy(_) | Effect::Product(_) | Effect::Mbarrier(..)
    )
}
