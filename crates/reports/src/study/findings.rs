//! What the study measured, and the answers that follow from it.

use anyhow::{Context, Result, ensure};
use mufu_card::sincos::Timing;
use mufu_numbers::{grouped, significant};
use mufu_pages::Provenance;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::errors::Errors;
use super::plan::{Question, Study};
use super::recipes::{Family, Phases, Recipe};
use super::speed::{Setting, Speed};
use crate::stored::{CardFigures, VERSION};

/// A recipe is worth the trouble if it takes less than this share of `__sincosf`'s time.
pub(super) const WORTHWHILE: f64 = 0.9;

#[derive(Serialize)]
pub struct Findings {
    version: u32,
    pub(super) made_by: Provenance,
    pub(super) question: Question,
    pub(super) stride: u32,
    /// That of the plots by binade, which stored figures do not hold.
    #[serde(skip)]
    pub(super) plotted_stride: u32,
    /// `None` without a card.
    pub(super) setting: Option<Setting>,
    /// `__sincosf` is the first.
    pub(super) recipes: Vec<Entry>,
}

#[derive(Serialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub recipe: Recipe,
    /// Why it did not run on a card.
    pub not_run: Option<String>,
    /// From its CPU version, or else from a card.
    pub errors: Option<Errors>,
    /// From a replay of NVRTC's code, if it has neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed_errors: Option<Errors>,
    pub speed: Option<Speed>,
}

/// What is taken from the figures of a run on a card.
#[derive(Deserialize)]
struct Stored {
    stride: u32,
    setting: Setting,
    recipes: Vec<StoredEntry>,
}

#[derive(Deserialize)]
struct StoredEntry {
    name: String,
    not_run: Option<String>,
    errors: Option<Errors>,
    speed: Option<Speed>,
}

/// Where the phases come from.
#[derive(Clone, Copy)]
pub(super) enum PhaseSource {
    /// The size with this index.
    Memory(usize),
    Registers,
}

impl Entry {
    pub fn errors(&self) -> Option<&Errors> {
        self.errors.as_ref().or(self.replayed_errors.as_ref())
    }

    pub fn timing(&self, source: PhaseSource) -> Option<Timing> {
        let speed = self.speed.as_ref()?;
        Some(match source {
            PhaseSource::Memory(size) => speed.from_memory[size],
            PhaseSource::Registers => speed.in_registers,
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
    pub(super) fn new(
        study: &Study,
        made_by: Provenance,
        setting: Option<Setting>,
        recipes: Vec<Entry>,
    ) -> Self {
        let (question, stride) = (study.question, study.stride);
        Self {
            version: VERSION,
            made_by,
            question,
            stride,
            plotted_stride: stride,
            setting,
            recipes,
        }
    }

    /// Takes the times and the errors of an earlier run on a card in place of its own.
    pub fn adopt(&mut self, card: &CardFigures) -> Result<()> {
        let stored =
            Stored::deserialize(&card.figures).context("the stored figures are not a study's")?;
        ensure!(
            card.figures["question"]["range"] == json!(self.question.range),
            "the stored figures are for --range {}",
            card.figures["question"]["range"]
        );
        let sizes = stored.setting.sizes.len();
        let is_whole = |speed: &Speed| speed.from_memory.len() == sizes;
        let fits = |(ours, theirs): (&Entry, &StoredEntry)| {
            ours.recipe.name == theirs.name && theirs.speed.iter().all(is_whole)
        };
        ensure!(
            sizes > 0
                && stored.recipes.len() == self.recipes.len()
                && self.recipes.iter().zip(&stored.recipes).all(fits),
            "the stored figures are for other recipes, or lack some times"
        );
        for (entry, StoredEntry { not_run, errors, speed, .. }) in
            self.recipes.iter_mut().zip(stored.recipes)
        {
            let by_binade =
                entry.errors().map(|errors| errors.by_binade.clone()).unwrap_or_default();
            entry.errors = errors.map(|errors| Errors { by_binade, ..errors });
            (entry.not_run, entry.replayed_errors, entry.speed) = (not_run, None, speed);
        }
        (self.stride, self.setting) = (stored.stride, Some(stored.setting));
        self.made_by = card.credited(self.made_by.clone());
        Ok(())
    }

    /// The recipes whose CPU version and kernel gave different bits.
    pub fn unfaithful_models(&self) -> Vec<&'static str> {
        let differs = |entry: &&Entry| {
            entry.errors.as_ref().is_some_and(|errors| errors.card_differences > Some(0))
        };
        self.recipes.iter().filter(differs).map(|entry| entry.recipe.name).collect()
    }

    /// The errors of the recipe with this name, if they were measured.
    pub(super) fn errors_of(&self, name: &str) -> Option<&Errors> {
        self.recipes.iter().find(|entry| entry.recipe.name == name)?.errors()
    }

    /// Each setting that was timed, with its name.
    pub(super) fn sources(&self) -> Vec<(PhaseSource, String)> {
        let Some(setting) = &self.setting else { return Vec::new() };
        let sizes = setting.sizes.iter().enumerate();
        let memory = sizes.map(|(i, &size)| {
            (PhaseSource::Memory(i), format!("{} phases from memory", grouped(size)))
        });
        memory.chain([(PhaseSource::Registers, "phases made in registers".into())]).collect()
    }

    /// A recipe's time for a phase, as a share of `__sincosf`'s.
    pub(super) fn ratio(&self, entry: &Entry, source: PhaseSource) -> Option<f64> {
        let each = |entry: &Entry| {
            entry.timing(source).map(|timing| timing.seconds / timing.phases as f64)
        };
        Some(each(entry)? / each(&self.recipes[0])?)
    }

    /// The fastest recipe that `meets` a need, with its share of `__sincosf`'s time.
    pub(super) fn fastest(
        &self,
        source: PhaseSource,
        meets: impl Fn(&Entry, &Errors) -> bool,
    ) -> Option<(&Entry, f64)> {
        let suitable = self.suitable(meets).into_iter();
        let timed = suitable.filter_map(|entry| Some((entry, self.ratio(entry, source)?)));
        timed.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub(super) fn suitable(&self, meets: impl Fn(&Entry, &Errors) -> bool) -> Vec<&Entry> {
        self.recipes
            .iter()
            .filter(|entry| entry.errors().is_some_and(|errors| meets(entry, errors)))
            .collect()
    }

    /// The answer to the question, in plain sentences: the question, then a line for each setting.
    pub fn answer(&self) -> Vec<String> {
        let Question { max_error, range } = self.question;
        let meets =
            |entry: &Entry, errors: &Errors| entry.is_drop_in() && errors.in_range <= max_error;
        let demand =
            format!("within {} for |x| ≤ {}", significant(max_error, 3), significant(range, 6));
        if self.setting.is_none() {
            let names: Vec<_> =
                self.suitable(meets).iter().map(|entry| entry.recipe.name).collect();
            let names = if names.is_empty() {
                "none that runs without a card".into()
            } else {
                names.join("; ")
            };
            return vec![format!("Which recipes stay {demand}? (Times need --gpu.)"), names];
        }
        let line = |(source, name)| match self.fastest(source, meets) {
            None => format!("{name}: no recipe is that accurate"),
            Some((entry, ratio)) => {
                let verdict = if ratio < WORTHWHILE { "yes" } else { "no" };
                format!("{name}: {verdict}; the fastest is {}, at {ratio:.2}", entry.recipe.name)
            }
        };
        let question = format!(
            "Does any recipe for arbitrary f32 radians take under {WORTHWHILE} of __sincosf's time, {demand}?"
        );
        [question].into_iter().chain(self.sources().into_iter().map(line)).collect()
    }
}

#[cfg(test)]
mod tests {
    use mufu_card::sincos::Limits;

    use super::super::recipes::recipes;
    use super::*;

    #[test]
    fn the_verdict_is_on_the_fastest_recipe_however_narrow_its_lead() {
        let entry = |(recipe, seconds)| {
            let timing =
                Timing { phases: 1, seconds, block_threads: 1, blocks: 1, phases_in_flight: 1 };
            let speed = Speed { registers: 1, from_memory: Vec::new(), in_registers: timing };
            Entry {
                recipe,
                not_run: None,
                errors: Some(Errors::default()),
                replayed_errors: None,
                speed: Some(speed),
            }
        };
        let limits = Limits { multiprocessors: 1, clock_hertz: 1.0, copy_bandwidth: 1.0 };
        let findings = Findings {
            version: VERSION,
            made_by: Provenance::new("silicon", None),
            question: Question { max_error: 1.0, range: 1.0 },
            stride: 1,
            plotted_stride: 1,
            setting: Some(Setting { limits, sizes: Vec::new(), shrunk: Vec::new() }),
            recipes: recipes().into_iter().zip([1.0, 0.905, 0.89]).map(entry).collect(),
        };
        assert_eq!(
            findings.answer()[1],
            "phases made in registers: yes; the fastest is FMA remainder, at 0.89"
        );
    }
}
