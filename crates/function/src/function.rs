//! A function of arrays, element by element.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use mufu::{Meaning, Simulator};
use mufu_formula::{Formula, Outcome};
use mufu_numbers::{Shown, Type};

use crate::card_code::CardCode;
use crate::identity::Identity;
use crate::trace::Step;

/// The most operands that a function has, and the most results.
pub const MAX_PORTS: usize = 8;

/// An operation of the catalog, or a function that is replayed from PTX.
pub struct Function {
    /// What results call it.
    pub identity: Identity,
    /// The words that ask for it on the command line.
    pub arguments: String,
    /// The name of its digests in a record.
    pub record_name: String,
    /// A name that is fit for a file or a variable.
    pub identifier: String,
    pub summary: String,
    pub aliases: &'static [&'static str],
    /// Its machine code, where that is known.
    pub sass: Option<&'static str>,
    pub operands: Vec<Port>,
    pub results: Vec<Port>,
    pub truths: Truths,
    /// The names of the other functions that give the same bits.
    pub same_results_as: Vec<&'static str>,
    /// Functions with the same key run the same instructions, so one sweep serves them all.
    pub instructions_key: String,
    /// The PTX that is replayed, if any.
    pub ptx: Option<Arc<str>>,
    pub(crate) engine: Box<dyn Engine>,
}

/// What a function's results would be in exact arithmetic.
#[derive(Clone, Debug)]
pub enum Truths {
    /// A formula for each result.
    Known(Vec<Formula>),
    /// Why there is none.
    Unknown(String),
}

impl Default for Truths {
    fn default() -> Self {
        Self::Unknown("PTX does not say which function it approximates".into())
    }
}

/// An operand or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    pub name: String,
    pub ty: Type,
    /// The mathematical function that a result stands for, where that is known.
    pub meaning: Option<Meaning>,
}

/// What differs between the kinds of function. [`Function`] describes each method.
pub(crate) trait Engine: Send + Sync {
    fn map(
        &self,
        simulator: Simulator,
        operands: &[&[u8]],
        results: &mut [&mut [u8]],
    ) -> Result<()>;
    fn trace(&self, simulator: Simulator, operands: &[u64]) -> Result<Vec<Step>>;
    fn card_code(&self, function: &Function, architecture: u32) -> Result<CardCode, String>;
    fn alternatives(&self) -> Vec<Arc<Function>>;
    fn may_loop(&self) -> bool;
    fn is_recorded_with_the_library(&self) -> bool;
    fn is_led_by_one_table(&self) -> bool;
    fn documented_names<'a>(&self, function: &'a Function) -> Vec<&'a str>;
}

impl Function {
    pub fn name(&self) -> &str {
        &self.identity.name
    }

    /// Evaluates arrays of one length, whose elements are in the host's byte order.
    pub fn map(
        &self,
        simulator: Simulator,
        operands: &[&[u8]],
        results: &mut [&mut [u8]],
    ) -> Result<()> {
        self.engine.map(simulator, operands, results)
    }

    /// The steps of one evaluation.
    pub fn trace(&self, simulator: Simulator, operands: &[u64]) -> Result<Vec<Step>> {
        self.engine.trace(simulator, operands)
    }

    /// The kernel that runs it on a card of this architecture, or why that card cannot.
    pub fn card_code(&self, architecture: u32) -> Result<CardCode, String> {
        self.engine.card_code(self, architecture)
    }

    /// The functions that someone who named this one may really have run, the likeliest first.
    pub fn alternatives(&self) -> Vec<Arc<Function>> {
        self.engine.alternatives()
    }

    /// Whether an evaluation may never end, which stops the model but would hang a card.
    pub fn may_loop(&self) -> bool {
        self.engine.may_loop()
    }

    /// Whether any built-in digests of it are in the record of CUDA's library.
    pub fn is_recorded_with_the_library(&self) -> bool {
        self.engine.is_recorded_with_the_library()
    }

    /// Whether it is so short that the rows of the unit's table show in its error.
    pub fn is_led_by_one_table(&self) -> bool {
        self.engine.is_led_by_one_table()
    }

    /// The names under which NVIDIA may document a bound on its error.
    pub fn documented_names(&self) -> Vec<&str> {
        self.engine.documented_names(self)
    }

    /// The bits by which one of its results is compared.
    #[inline(always)]
    pub fn compared(&self, result: usize, bits: u64) -> u64 {
        match self.identity.nans_compare_equal {
            true => self.results[result].ty.with_one_nan(bits),
            false => bits,
        }
    }

    /// The operands with these bits.
    pub fn shown(&self, operands: &[u64]) -> Vec<Shown> {
        self.operands
            .iter()
            .zip(operands)
            .map(|(port, &bits)| Shown { ty: port.ty, bits })
            .collect()
    }

    /// Each value in the `results` of these `operands`, beside its true value.
    pub fn outcomes(&self, operands: &[u64], results: &[u64]) -> Vec<Outcome> {
        let operands = self.shown(operands);
        let formulas = match &self.truths {
            Truths::Known(formulas) => &formulas[..],
            Truths::Unknown(_) => &[],
        };
        let of_result = |(index, (port, &bits)): (usize, (&Port, &u64))| {
            let (result, formula) = (Shown { ty: port.ty, bits }, formulas.get(index));
            Outcome::of_lanes(&port.name, result, port.meaning, formula, &operands)
        };
        self.results.iter().zip(results).enumerate().flat_map(of_result).collect()
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
