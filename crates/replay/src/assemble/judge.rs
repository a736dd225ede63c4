//! Answers each pass's question of what the assembler did at a place, and keeps the list of places.

use std::collections::{BTreeMap, HashMap};

use super::decisions::{Decisions, Rewrite, Site};
use super::listing::{Listing, Verdicts};
use super::places::{Place, PlaceName, Reading, Rule};
use super::products::{Fusion, Repeat};
use crate::error::{Error, Result};
use crate::form::op::Op;
use crate::form::program::{Instruction, Routine, Value};

/// Where the answers come from.
pub(super) enum Basis<'a> {
    Prediction,
    Decisions(Decisions),
    /// The machine code, whose answers are noted as decisions.
    Listing(&'a Listing<'a>),
}

pub(super) struct Judge<'a> {
    reading: &'a Reading,
    listing: Option<&'a Listing<'a>>,
    /// `None` where they are predicted.
    pub decisions: Option<Decisions>,
    places: BTreeMap<PlaceName, Place>,
    /// The rest is about the routine that is being rewritten.
    verdicts: Option<Verdicts<'a>>,
    sites: HashMap<Value, Site>,
    values: HashMap<Site, Value>,
}

impl<'a> Judge<'a> {
    pub fn new(reading: &'a Reading, basis: Basis<'a>) -> Self {
        let (listing, decisions) = match basis {
            Basis::Prediction => (None, None),
            Basis::Decisions(decisions) => (None, Some(decisions)),
            Basis::Listing(listing) => (Some(listing), Some(Decisions::default())),
        };
        let (places, sites, values) = Default::default();
        Self { reading, listing, decisions, places, verdicts: None, sites, values }
    }

    pub fn predicts(&self) -> bool {
        self.decisions.is_none()
    }

    /// Turns to a routine that no pass has changed yet.
    pub fn start(&mut self, routine: &Routine) {
        self.sites.clear();
        let mut counts = HashMap::<_, u32>::new();
        for (_, instruction) in routine.instructions().filter(|_| self.decisions.is_some()) {
            let is_on_floats = match instruction.op() {
                Some(Op::Compare { ty, .. }) => ty.is_float(),
                op => matches!(op, Some(Op::Float(..) | Op::Unit(_))),
            };
            if is_on_floats {
                let count = counts.entry(instruction.line).or_default();
                self.sites
                    .insert(instruction.results[0], Site { line: instruction.line, index: *count });
                *count += 1;
            }
        }
        self.values = self.sites.iter().map(|(&value, &site)| (site, value)).collect();
        self.compare_with_listing(routine);
    }

    /// Matches the routine, as it now stands, with the machine code.
    pub fn compare_with_listing(&mut self, routine: &Routine) {
        self.verdicts = self.listing.map(|listing| Verdicts::new(listing, routine));
    }

    /// An instruction that a pass has made goes by its line alone.
    fn site(&self, instruction: &Instruction) -> Site {
        let own = self.sites.get(&instruction.results[0]);
        own.copied().unwrap_or(Site { line: instruction.line, index: 0 })
    }

    /// What the assembler made of an instruction under a rule. `read` finds that in the machine code.
    fn decided(
        &mut self,
        rule: Rule,
        instruction: &Instruction,
        read: impl FnOnce(&Verdicts) -> Option<Fusion>,
    ) -> Option<Fusion> {
        let (key, decisions) = ((self.site(instruction), rule), self.decisions.as_mut()?);
        if let Some(verdicts) = &self.verdicts {
            let fusion = read(verdicts)?;
            let products =
                fusion.products.iter().filter_map(|product| self.sites.get(product).copied());
            decisions
                .rewrites
                .insert(key, Rewrite { side: fusion.side, products: products.collect() });
        }
        let Rewrite { side, products } = decisions.rewrites.get(&key)?;
        Some(Fusion {
            side: *side,
            products: products.iter().filter_map(|site| self.values.get(site).copied()).collect(),
        })
    }

    /// Whether to rewrite an instruction by a rule, given what that `predicts`.
    pub fn rewrites(
        &mut self,
        rule: Rule,
        instruction: &Instruction,
        predicts: bool,
        wording: [&'static str; 2],
    ) -> bool {
        let read = |verdicts: &Verdicts| verdicts.follows(rule, instruction).then(Fusion::default);
        let holds = if self.predicts() {
            predicts
        } else {
            self.decided(rule, instruction, read).is_some()
        };
        self.place(rule, instruction.line, holds, wording)
    }

    /// The products that the assembler fused into a sum.
    pub fn fusion(&mut self, routine: &Routine, sum: &Instruction) -> Option<Fusion> {
        let Some(verdicts) = &self.verdicts else {
            return self.decided(Rule::Fusion, sum, |_| None);
        };
        let (mut fusion, mut disputed) = verdicts.fusion(sum.results[0]);
        let repeats = &mut self.decisions.as_mut()?.repeats;
        if let [only] = disputed[..]
            && let Some(repeat) = verdicts.repeat(routine, sum.results[0])
            && let Some(repeat) = repeat.renamed(|value| self.sites.get(&value).copied())
            && !repeats
                .iter()
                .any(|other| other.values.iter().any(|site| repeat.values.contains(site)))
        {
            repeats.push(repeat);
            (fusion, disputed) =
                (Some(Fusion { side: only.0, products: vec![only.1] }), Vec::new());
        }
        for (_, product) in disputed {
            self.leave_open(
                Rule::Fusion,
                self.sites.get(&product).map_or(sum.line, |site| site.line),
            );
        }
        self.decided(Rule::Fusion, sum, |_| fusion)
    }

    /// The routine's fused sums that are also computed as they are written.
    pub fn repeats(&self) -> Vec<Repeat> {
        let all = self.decisions.iter().flat_map(|decisions| &decisions.repeats);
        all.filter_map(|repeat| repeat.renamed(|site| self.values.get(&site).copied())).collect()
    }

    /// The product that the assembler took into another, to scale it.
    pub fn scaling(&mut self, outer: &Instruction) -> Option<Value> {
        let mut is_agreed = true;
        let scaling = self.decided(Rule::Scale, outer, |verdicts| {
            let product;
            (product, is_agreed) = verdicts.scaling(outer.results[0]);
            Some(Fusion { side: 0, products: vec![product?] })
        });
        if !is_agreed {
            self.leave_open(Rule::Scale, outer.line);
        }
        scaling?.products.first().copied()
    }

    /// The products that some sum or product may have taken in.
    pub fn merged_products(&self) -> Vec<Value> {
        let stored = self.decisions.iter().flat_map(|decisions| decisions.rewrites.values());
        match self.listing {
            Some(_) => self.values.values().copied().collect(),
            None => stored
                .flat_map(|rewrite| &rewrite.products)
                .filter_map(|site| self.values.get(site).copied())
                .collect(),
        }
    }

    pub fn leave_open(&mut self, rule: Rule, line: u32) {
        if let Some(decisions) = &mut self.decisions {
            decisions.open.insert(PlaceName { line, rule });
        }
    }

    /// Leaves open whatever the rewritten routine and the machine code do not share.
    pub fn finish(&mut self, routine: &Routine) {
        let lines = self.verdicts.take().map(|verdicts| verdicts.unexplained(routine));
        lines.into_iter().flatten().for_each(|line| self.leave_open(Rule::Unexplained, line));
    }

    pub fn reverses(&self, rule: Rule, line: u32) -> bool {
        matches!(self.reading, Reading::Reversing(names) if names.contains(&PlaceName { line, rule }))
    }

    /// Lists a place, and tells whether to rewrite it, given whether the assembler does. `wording`
    /// describes it when it is rewritten, and when it is not.
    pub fn place(
        &mut self,
        rule: Rule,
        line: u32,
        holds: bool,
        wording: [&'static str; 2],
    ) -> bool {
        if *self.reading == Reading::AsWritten {
            return false;
        }
        let (name, reversed) = (PlaceName { line, rule }, self.reverses(rule, line));
        let rewrites = holds != reversed;
        self.places
            .insert(name, Place { name, decision: wording[usize::from(!rewrites)], reversed });
        rewrites
    }

    /// All the places, and the open ones.
    pub fn into_places(self) -> Result<[Vec<Place>; 2]> {
        let Reading::Reversing(names) = self.reading else { return Ok(Default::default()) };
        if let Some(unknown) = names.iter().find(|name| !self.places.contains_key(name)) {
            return Err(Error::invalid(format!("no rule decides anything at {unknown}")));
        }
        let open = self.decisions.iter().flat_map(|decisions| &decisions.open).map(|&name| {
            let decision = match name.rule {
                Rule::Unexplained => "the machine code does not match this instruction",
                Rule::Context => {
                    "the compiler arranges this otherwise when the function is in a kernel"
                }
                _ => "copies of this instruction in the machine code differ",
            };
            Place { name, decision, reversed: names.contains(&name) }
        });
        let open = open.collect();
        Ok([self.places.into_values().collect(), open])
    }
}
