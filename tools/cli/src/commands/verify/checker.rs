//! Checking one function after another.

use std::collections::HashMap;

use anyhow::Result;
use mufu::Simulator;
use mufu_analysis::Progress;
use mufu_analysis::sweep::{compare_results, differing_blocks, digests, matching_alternatives};
use mufu_card::{Card, GpuError};
use mufu_files::Record;
use mufu_function::{Function, Model};
use mufu_numbers::{Digests, InputBlocks};

use super::verdict::{Status, Verdict};

pub struct Checker<'a> {
    simulator: Simulator<'a>,
    blocks: InputBlocks,
    /// The model's digests so far: names that run the same instructions are swept once.
    swept: HashMap<String, Digests>,
}

impl<'a> Checker<'a> {
    pub fn new(simulator: Simulator<'a>, blocks: InputBlocks) -> Self {
        Self { simulator, blocks, swept: HashMap::new() }
    }

    pub fn against_record(
        &mut self,
        function: &Function,
        record: &Record,
        progress: Progress,
    ) -> Result<Verdict> {
        let recorded = record.digests(&function.record_name, self.blocks);
        let Some(recorded) =
            recorded.filter(|all| all.len() == self.blocks.count() * function.results.len())
        else {
            let reason = if !function.identity.checked_on_a_card {
                "no record: it is not checked on a card".into()
            } else if record.blocks.contains(self.blocks) {
                "no record of it".into()
            } else {
                format!("no record beyond the blocks {}", record.blocks)
            };
            return Ok(Verdict::undecided(function, Status::NotRun, &reason));
        };
        let differing = self.differing(function, &recorded, progress)?;

        // Another compiler may give other code, which is no fault of the model's.
        let theirs = &record.card.compiler;
        let ours = function.identity.origin.as_ref().and_then(|origin| origin.compiler.as_ref());
        let mismatch = ours
            .filter(|&ours| ours != theirs)
            .map(|ours| format!("the record is of {theirs}, and this is {ours}"));
        Ok(match mismatch {
            Some(mismatch) if !differing.is_empty() => {
                let reason = format!(
                    "{mismatch}, whose code gives other results; only a card can check that"
                );
                Verdict::undecided(function, Status::NotRun, &reason)
            }
            reason => Verdict { reason, ..self.decided(function, &recorded, &differing) },
        })
    }

    /// Adds the card's digests to `record`. With `full`, every result is compared too.
    pub fn against_card(
        &mut self,
        function: &Function,
        card: &Card,
        full: bool,
        record: &mut Record,
        progress: Progress,
    ) -> Result<Verdict> {
        // The model goes first, since an endless loop stops it, and would hang the card.
        let (model, blocks) = (Model { simulator: self.simulator, function }, self.blocks);
        let needs_sweep = !full || function.may_loop();
        let (on_card, swept) = std::thread::scope(|scope| {
            // Compiling takes one core a tenth of a second, which the others spend on the model.
            let on_card = scope.spawn(|| card.function(function));
            let can_run = function.card_code(card.architecture).is_ok();
            let swept = (needs_sweep && can_run)
                .then(|| self.digests(function, if full { &|_| () } else { progress }).map(drop));
            (on_card.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), swept)
        });
        swept.transpose()?;
        let (card_digests, on_card) =
            match on_card.and_then(|on_card| Ok((on_card.digests(blocks)?, on_card))) {
                Err(GpuError::Unsupported(reason)) => {
                    return Ok(Verdict::undecided(function, Status::NotRun, &reason));
                }
                Err(error) => {
                    return Ok(Verdict::undecided(function, Status::Failed, &error.to_string()));
                }
                Ok(both) => both,
            };
        record.insert(&function.record_name, card_digests.clone());

        let suspects =
            if full { vec![blocks] } else { self.differing(function, &card_digests, progress)? };
        Ok(
            match compare_results(model, &on_card, &suspects, if full { progress } else { &|_| () })
            {
                Ok(found) => {
                    let differing = if full { &found.blocks } else { &suspects };
                    Verdict {
                        differences: Some(found.differences),
                        ..self.decided(function, &card_digests, differing)
                    }
                }
                Err(error) if full => {
                    Verdict::undecided(function, Status::Failed, &format!("{error:#}"))
                }
                // The digests have decided, so a fault now costs only the details.
                Err(error) => Verdict {
                    reason: Some(format!("{error:#}")),
                    ..self.decided(function, &card_digests, &suspects)
                },
            },
        )
    }

    fn decided(&self, function: &Function, theirs: &[u64], differing: &[InputBlocks]) -> Verdict {
        let matches = matching_alternatives(
            Model { simulator: self.simulator, function },
            self.blocks,
            theirs,
            differing,
        );
        Verdict::decided(function, differing, &matches)
    }

    fn differing(
        &mut self,
        function: &Function,
        theirs: &[u64],
        progress: Progress,
    ) -> Result<Vec<InputBlocks>> {
        Ok(differing_blocks(self.blocks, self.digests(function, progress)?, theirs))
    }

    fn digests(&mut self, function: &Function, progress: Progress) -> Result<&Digests> {
        let key = &function.instructions_key;
        if !self.swept.contains_key(key) {
            let model = Model { simulator: self.simulator, function };
            self.swept.insert(key.clone(), digests(model, self.blocks, progress)?);
        }
        Ok(&self.swept[key])
    }
}
