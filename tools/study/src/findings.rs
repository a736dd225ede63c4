//! What the study measured, and the answers that follow from it.

use mufu_gpu::sincos::Timing;
use mufu_numbers::{grouped, significant};
use mufu_pages::Provenance;
use serde::Serialize;

use crate::Study;
use crate::errors::Errors;
use crate::recipes::{Family, Phases, Recipe};
use crate::speed::{Setting, Speed};

/// The version of `figures.json`.
const VERSION: u32 = 1;
/// A recipe is worth the trouble if it takes less than this share of `__sincosf`'s time.
pub(crate) const WORTHWHILE: f64 = 0.9;

/// Shares of its time that differ by less than this count as equal.
pub(crate) const TIE: f64 = 0.02;

/// Which recipe is fastest within `max_error`, for |x| ≤ `range`?
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Question {
    pub max_error: f64,
    pub range: f64,
}

#[derive(Serialize)]
pub struct Findings {
    version: u32,
    pub(crate) made_by: Provenance,
    pub(crate) question: Question,
    pub(crate) stride: u32,
    /// `None` without a card.
    pub(crate) setting: Option<Setting>,
    /// `__sincosf` is the first.
    pub(crate) recipes: Vec<Entry>,
}

#[derive(Serialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub recipe: Recipe,
    /// Why it did not run on a card.
    pub not_run: Option<String>,
    pub errors: Option<Errors>,
    pub speed: Option<Speed>,
}

/// Where the phases come from.
#[derive(Clone, Copy)]
pub(crate) enum Supply {
    /// The size with this index.
    Memory(usize),
    Registers,
}

impl Entry {
    pub fn timing(&self, supply: Supply) -> Option<Timing> {
        let speed = self.speed.as_ref()?;
        Some(match supply {
            Supply::Memory(size) => speed.from_memory[size],
            Supply::Registers => speed.in_registers,
        })
    }

    /// Whether it can stand in for `__sincosf` on today's cards.
    pub fn is_drop_in(&self) -> bool {
        self.recipe.phases == Phases::Radians && !self.recipe.doubles && self.runs_today()
    }

    pub fn runs_today(&self) -> bool {
        self.recipe.family != Family::BeforeVolta
    }
}

impl Findings {
    pub(crate) fn new(
        study: &Study,
        made_by: Provenance,
        recipes: Vec<Recipe>,
        reasons: Vec<Option<String>>,
        errors: Vec<Option<Errors>>,
        speeds: Option<(Setting, Vec<Option<Speed>>)>,
    ) -> Self {
        let (setting, speeds) = speeds.unzip();
        let speeds = speeds.into_iter().flatten().chain(std::iter::repeat(None));
        let entry = |(((recipe, not_run), errors), speed)| Entry { recipe, not_run, errors, speed };
        let recipes = recipes.into_iter().zip(reasons).zip(errors).zip(speeds).map(entry).collect();
        Self {
            version: VERSION,
            made_by,
            question: study.question,
            stride: study.stride,
            setting,
            recipes,
        }
    }

    /// The recipes whose twin and kernel gave different bits.
    pub fn false_twins(&self) -> Vec<&'static str> {
        let differs = |entry: &&Entry| {
            entry.errors.as_ref().is_some_and(|errors| errors.twin_differences > Some(0))
        };
        self.recipes.iter().filter(differs).map(|entry| entry.recipe.name).collect()
    }

    /// Each setting that was timed, with its name.
    pub(crate) fn supplies(&self) -> Vec<(Supply, String)> {
        let Some(setting) = &self.setting else { return Vec::new() };
        let sizes = setting.sizes.iter().enumerate();
        let memory = sizes
            .map(|(i, &size)| (Supply::Memory(i), format!("{} phases from memory", grouped(size))));
        memory.chain([(Supply::Registers, "phases made in registers".into())]).collect()
    }

    /// A recipe's time for a phase, as a share of `__sincosf`'s.
    pub(crate) fn ratio(&self, entry: &Entry, supply: Supply) -> Option<f64> {
        let each = |entry: &Entry| {
            entry.timing(supply).map(|timing| timing.seconds / timing.phases as f64)
        };
        Some(each(entry)? / each(&self.recipes[0])?)
    }

    /// Of the recipes that `suit`, the fastest; of several that tie, the first.
    pub(crate) fn fastest(
        &self,
        supply: Supply,
        suits: impl Fn(&Entry, &Errors) -> bool,
    ) -> Option<(&Entry, f64)> {
        let suitable = self.suitable(suits).into_iter();
        let timed: Vec<_> =
            suitable.filter_map(|entry| Some((entry, self.ratio(entry, supply)?))).collect();
        let least = timed.iter().map(|(_, ratio)| *ratio).fold(f64::INFINITY, f64::min);
        timed.into_iter().find(|(_, ratio)| *ratio < least + TIE)
    }

    pub(crate) fn suitable(&self, suits: impl Fn(&Entry, &Errors) -> bool) -> Vec<&Entry> {
        self.recipes
            .iter()
            .filter(|entry| entry.errors.as_ref().is_some_and(|errors| suits(entry, errors)))
            .collect()
    }

    /// The answer to the question, in plain sentences: the question, then a line for each setting.
    pub fn answer(&self) -> Vec<String> {
        let Question { max_error, range } = self.question;
        let suits =
            |entry: &Entry, errors: &Errors| entry.is_drop_in() && errors.in_range <= max_error;
        let demand =
            format!("within {} for |x| ≤ {}", significant(max_error, 3), significant(range, 6));
        if self.setting.is_none() {
            let names: Vec<_> =
                self.suitable(suits).iter().map(|entry| entry.recipe.name).collect();
            let names = if names.is_empty() {
                "none that runs without a card".into()
            } else {
                names.join("; ")
            };
            return vec![format!("Which recipes stay {demand}? (Times need --gpu.)"), names];
        }
        let line = |(supply, name)| match self.fastest(supply, suits) {
            None => format!("{name}: no recipe is that accurate"),
            Some((entry, ratio)) => {
                let verdict = if ratio < WORTHWHILE { "yes" } else { "no" };
                format!("{name}: {verdict}; the fastest is {}, at {ratio:.2}", entry.recipe.name)
            }
        };
        let question =
            format!("Does any recipe take under {WORTHWHILE} of __sincosf's time, {demand}?");
        [question].into_iter().chain(self.supplies().into_iter().map(line)).collect()
    }
}
