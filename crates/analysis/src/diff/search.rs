//! The search for what gives every observed result.

use std::sync::Arc;

use anyhow::Result;
use mufu_files::array::CHUNK;
use mufu_function::{Function, Model};
use mufu_numbers::Type;

use super::candidate::{Candidate, Narrowing, gives};
use super::chunk::Chunk;
use super::finding::{Origin, Rounded};
use super::origins::{self, Finder};
use super::source::Source;
use crate::alternatives::simplest;

/// A few results may all fit 16 bits by chance, as 0 and 1 do, so fewer than this many prove nothing
/// unless a function gives them.
const ENOUGH_RESULTS: u64 = 16;

#[derive(Default)]
pub(super) struct Matches {
    pub alternatives: Vec<Arc<Function>>,
    pub origins: Vec<Origin>,
    pub rounded: Option<Rounded>,
    /// If nothing matches, the operators that another NVRTC might show to.
    pub need_old_nvrtc: Vec<String>,
}

impl Matches {
    pub fn is_empty(&self) -> bool {
        self.alternatives.is_empty() && self.origins.is_empty() && self.rounded.is_none()
    }

    fn of(candidates: Vec<Candidate>) -> Self {
        let (own, known): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|each| each.origins.is_empty());
        let origin = |each: Candidate| Origin {
            operators: each.origins,
            function: each.function.arguments.clone(),
        };
        Self {
            alternatives: simplest(own.into_iter().map(|each| each.function).collect()),
            origins: known.into_iter().map(origin).collect(),
            ..Self::default()
        }
    }
}

pub(super) struct Search<'a, S> {
    pub model: Model<'a>,
    pub readers: &'a mut [S],
    pub elements: u64,
}

impl<S: Source> Search<'_, S> {
    /// `types` are the 16-bit types that the results may have been rounded to.
    pub fn run(&mut self, types: &[Type], find: Finder) -> Result<Matches> {
        let function = self.model.function;
        self.readers.iter_mut().try_for_each(Source::rewind)?;
        let (known, need_old_nvrtc) =
            origins::candidates(&Chunk::read(function, 0, self.readers)?, find);
        let own = function
            .alternatives()
            .into_iter()
            .map(|function| Candidate { function, origins: Vec::new() });
        let candidates: Vec<_> = own.chain(known).collect();
        let plain = Matches::of(self.passing(candidates.clone(), |each| &each.function, None)?);
        if !plain.is_empty() {
            return Ok(plain);
        }

        let narrowings =
            [false, true].map(|operands| types.iter().map(move |&ty| Narrowing { ty, operands }));
        for narrowing in narrowings.into_iter().flatten() {
            let found = Matches::of(self.passing(
                candidates.clone(),
                |each| &each.function,
                Some(narrowing),
            )?);
            // So much is lost in the rounding that the user's own function is explanation enough.
            let matches: Vec<_> =
                match self.passing(vec![function], |each| each, Some(narrowing))?[..] {
                    [own] => vec![own.arguments.clone()],
                    _ if found.alternatives.is_empty() => {
                        found.origins.iter().map(|each| each.function.clone()).collect()
                    }
                    _ => found.alternatives.iter().map(|each| each.arguments.clone()).collect(),
                };
            if !matches.is_empty() {
                let rounded = Some(Rounded { narrowing, matches });
                return Ok(Matches { alternatives: Vec::new(), rounded, ..found });
            }
        }
        let unexplained =
            |&ty| Rounded { narrowing: Narrowing { ty, operands: false }, matches: Vec::new() };
        Ok(Matches {
            rounded: types.first().filter(|_| self.elements >= ENOUGH_RESULTS).map(unexplained),
            need_old_nvrtc,
            ..plain
        })
    }

    /// The candidates whose function gives every observed result.
    fn passing<T>(
        &mut self,
        mut candidates: Vec<T>,
        function_of: impl Fn(&T) -> &Function,
        narrowing: Option<Narrowing>,
    ) -> Result<Vec<T>> {
        self.readers.iter_mut().try_for_each(Source::rewind)?;
        for start in (0..self.elements).step_by(CHUNK) {
            if candidates.is_empty() {
                break;
            }
            let chunk = Chunk::read(self.model.function, start, self.readers)?;
            candidates.retain(|each| {
                gives(Model { function: function_of(each), ..self.model }, narrowing, &chunk)
            });
        }
        Ok(candidates)
    }
}
