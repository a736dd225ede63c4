//! A hazard, as a user sees it.

use std::collections::HashSet;
use std::fmt;

use crate::cpp_name::CppName;
use crate::execute::{Deed, Found, HazardKind, Shape, in_words};
use crate::form::address::{self, LOCAL, RANK_SHIFT, SHARED};
use crate::form::program::{Effect, Program};
use crate::form::site::{Array, Base, Role};
use crate::form::synchronization::Mbarrier;
use crate::launch::{Launch, Thread};
use crate::module::Module;

/// A mistake that the checks of a launch have found. A card may give another result there, in any run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hazard {
    /// What kind of mistake it is.
    pub kind: HazardKind,
    /// Such as "the shared variable `tile`" or "argument 2".
    pub variable: String,
    /// Its index there, in elements of the access's size.
    pub element: i64,
    /// In the order in which they ran. There are two, unless one access is the whole mistake.
    pub accesses: Vec<HazardAccess>,
}

/// What one thread does in a [`Hazard`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HazardAccess {
    /// Such as "writes it" or "uses that value".
    pub action: &'static str,
    /// Which thread does.
    pub thread: Thread,
    /// The line of the PTX.
    pub line: u32,
}

const USES: &str = "uses that value";

impl Hazard {
    /// A sentence for each, but only for the first of those that have the same lines of source. `source`
    /// gives that for a line of PTX, such as `scan.cu:12`, where it is known.
    pub fn in_words(hazards: &[Self], source: impl Fn(u32) -> Option<String>) -> Vec<String> {
        let (location, mut seen) =
            (|line| source(line).unwrap_or_else(|| format!("PTX line {line}")), HashSet::new());
        let is_new = |hazard: &&Self| {
            let accesses = hazard.accesses.iter().filter(|access| access.action != USES);
            let mut locations = Vec::from_iter(accesses.map(|access| location(access.line)));
            locations.sort();
            seen.insert((hazard.kind, locations))
        };
        hazards.iter().filter(is_new).map(|hazard| hazard.sentence(&location)).collect()
    }

    fn sentence(&self, location: &dyn Fn(u32) -> String) -> String {
        let Self { kind, variable, element, accesses } = self;
        let deed = |HazardAccess { action, thread, line }: &HazardAccess| {
            format!(
                "block {}, thread {} {action} at {}",
                in_words(thread.block),
                in_words(thread.thread),
                location(*line)
            )
        };
        let (heading, deeds) = (
            format!("element {element} of {variable}"),
            Vec::from_iter(accesses.iter().map(deed)).join(", and "),
        );
        match kind {
            HazardKind::Race => {
                format!("a race on {heading}: {deeds}, with {} between", self.missing_order())
            }
            HazardKind::UnwrittenRead => {
                format!("a read of unwritten memory, at {heading}: {deeds}")
            }
            HazardKind::UnawaitedCopy => format!(
                "a read of an asynchronous copy that was not awaited, at {heading}: {deeds}"
            ),
            HazardKind::EarlyOverwrite => format!(
                "a write to what an asynchronous instruction may still be reading, at {heading}: {deeds}, with no wait between"
            ),
            HazardKind::UnfencedWrite => format!(
                "an asynchronous read of a store that no fence.proxy.async has followed, at {heading}: {deeds}"
            ),
            HazardKind::UnawaitedProduct => {
                format!("a use of an asynchronous product that was not awaited: {deeds}")
            }
            HazardKind::CopyOverMbarrier => format!(
                "a copy over an mbarrier, at {heading}: {deeds}, with no mbarrier.inval between"
            ),
            HazardKind::Overrun => format!("an index out of bounds, at {heading}: {deeds}"),
        }
    }

    fn missing_order(&self) -> &'static str {
        match self.accesses[..] {
            [HazardAccess { thread: a, .. }, HazardAccess { thread: b, .. }]
                if a.block != b.block =>
            {
                "no fence and flag"
            }
            _ => "no barrier",
        }
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence(&|line| format!("PTX line {line}")))
    }
}

/// All that has a name in one launch.
pub(crate) struct Names<'a> {
    pub program: &'a Program,
    pub module: &'a Module,
    pub launch: &'a Launch<'a>,
    pub shape: &'a Shape<'a>,
}

impl Names<'_> {
    /// `allocation` gives the start of the one that an address of global memory is in.
    pub fn describe(&self, found: &Found, allocation: impl FnOnce(u64) -> Option<u64>) -> Hazard {
        let Found { kind, address, first, second } = *found;
        // A copy has no elements, so the other access gives their size.
        let sites = [second, Some(first)]
            .into_iter()
            .filter_map(|deed| Some(self.program.sites[deed?.site? as usize]));
        let (size, base) = sites
            .fold((1, None), |(size, base), site| (size.max(site.element), base.or(site.base)));
        let own = if let Some(Base::Array(index)) = base {
            Some(&self.program.arrays[index])
        } else {
            None
        };
        let (variable, offset) = match address::split(address) {
            _ if kind == HazardKind::UnawaitedProduct => ("a product's registers".into(), 0),
            (LOCAL, offset) => in_array(own, "local", (offset as i32).into()),
            (SHARED, offset) => {
                let offset = offset % (1 << RANK_SHIFT);
                let holding = self
                    .program
                    .arrays
                    .iter()
                    .find(|array| array.window == SHARED && array.offsets.contains(&offset));
                in_array(
                    own.filter(|_| kind == HazardKind::Overrun).or(holding),
                    "shared",
                    offset as i64,
                )
            }
            _ => self.in_global(address, allocation(address).unwrap_or(address)),
        };
        let accesses =
            [Some(first), second].into_iter().flatten().map(|deed| self.access(deed)).collect();
        Hazard { kind, variable, element: offset.div_euclid(size.into()), accesses }
    }

    fn access(&self, Deed { block, lane, line, site }: Deed) -> HazardAccess {
        let special = |site| {
            self.program.effects().find_map(|(effect, _)| match effect {
                Effect::Mbarrier(access, Mbarrier::Init) if access.site == site => {
                    Some("makes it an mbarrier")
                }
                Effect::Copy(copy) if copy.to.site == site => Some("copies to it"),
                Effect::TensorCopy(copy)
                    if site == if copy.is_load() { copy.tile } else { copy.tensor }.site =>
                {
                    Some("copies to it")
                }
                Effect::Product(product)
                    if product
                        .factors
                        .iter()
                        .any(|factor| factor.shared.is_some_and(|access| access.site == site)) =>
                {
                    Some("starts a product")
                }
                _ => None,
            })
        };
        let plain = match site.map(|site| self.program.sites[site as usize].role) {
            None => USES,
            Some(Role::Atomic) => "updates it atomically",
            Some(Role::Probe) => "uses it as an mbarrier",
            Some(role) if role.stores() => "writes it",
            Some(_) => "reads it",
        };
        let thread = Thread {
            block: self.shape.block_at(self.shape.position_of(block)),
            thread: self.shape.threads.at(lane),
        };
        HazardAccess { action: site.and_then(special).unwrap_or(plain), thread, line }
    }

    /// The argument that points closest below an address, or else a variable or the allocation itself.
    fn in_global(&self, address: u64, start: u64) -> (String, i64) {
        let pointers = self.launch.arguments.iter().enumerate().filter_map(|(number, argument)| {
            let (_, offset) =
                argument.location().filter(|&(index, _)| self.shape.buffers[index] == start)?;
            Some((number, (address - start) as i64 - offset as i64))
        });
        let variable = self.module.variables().find(|variable| variable.address == start);
        let buffer = self.shape.buffers.iter().position(|&own| own == start);
        let name = match (pointers.min_by_key(|&(_, offset)| offset as u64), variable, buffer) {
            (Some((number, offset)), ..) => return (format!("argument {number}"), offset),
            (_, Some(variable), _) => format!("the variable `{}`", in_source(&variable.name)),
            (.., Some(index)) => format!("buffer {index}"),
            _ => format!("the array at {start:#x}"),
        };
        (name, (address - start) as i64)
    }
}

fn in_array(array: Option<&Array>, space: &str, offset: i64) -> (String, i64) {
    let Some(Array { name, offsets, .. }) = array else {
        return (format!("{space} memory"), offset);
    };
    let name = match name {
        Some(name) => format!("the {space} variable `{}`", in_source(name)),
        None => format!("a {space} array of {} bytes", offsets.end - offsets.start),
    };
    (name, offset - offsets.start as i64)
}

/// A variable's own name, without that of its function.
fn in_source(name: &str) -> String {
    CppName::of(name).name.rsplit("::").next().unwrap_or(name).into()
}
