//! An operation, with all that the programs and bindings need to know of it.

use core::fmt;

use crate::format::Format;
use crate::meaning::Meaning;
use crate::model::Model;

/// An instruction or intrinsic.
pub struct Operation {
    /// Its name in PTX or CUDA.
    pub name: &'static str,
    /// Other names that [`find`](crate::find) accepts.
    pub aliases: &'static [&'static str],
    /// The module that holds its typed function.
    pub layer: Layer,
    /// The name of its typed function.
    pub function: &'static str,
    /// What it does, in a sentence or two.
    pub summary: &'static str,
    /// The names of its operands.
    pub operands: &'static [&'static str],
    /// The names of its results.
    pub results: &'static [&'static str],
    /// The mathematical function that each result stands for.
    pub meanings: &'static [Meaning],
    /// The type of every operand and result.
    pub format: Format,
    /// The instructions that it compiles to.
    pub sass: &'static str,
    /// How a card runs it.
    pub gpu: Gpu,
    /// If this is what an intrinsic becomes under `-ftz=true`, the name of that intrinsic.
    pub ftz_form_of: Option<&'static str>,
    pub(crate) model: &'static Model,
    /// The one model that stands for all operations with these results.
    pub(crate) results_model: &'static Model,
}

/// The level at which a programmer meets an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Machine code.
    Sass,
    /// PTX assembly.
    Ptx,
    /// CUDA C++.
    Cuda,
}

/// How a card runs an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    /// As the PTX instruction of its name.
    Ptx {
        /// The least compute capability, as in `sm_75`.
        since: u32,
    },
    /// As the CUDA function of its name, or as [`Operation::ftz_form_of`] under `-ftz=true`.
    Intrinsic {
        /// The least compute capability, as in `sm_75`.
        since: u32,
    },
    /// As this PTX instruction, with its factor 1 / 2π replaced by 1 in the machine code.
    PtxInTurns(&'static str),
    /// Only cards before Volta have it, and it has not been checked on one.
    BeforeVolta,
}

impl Layer {
    /// The name of the layer's module.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sass => "sass",
            Self::Ptx => "ptx",
            Self::Cuda => "cuda",
        }
    }
}

impl Operation {
    /// Whether the two give the same bits for every input, like `__tanf` and `__tanf.ftz`.
    pub fn same_results_as(&self, other: &Self) -> bool {
        core::ptr::eq(self.results_model, other.results_model)
    }

    /// Whether the two are one sequence under two names, like `__sinf` and `sin.approx.f32`.
    pub fn same_instructions_as(&self, other: &Self) -> bool {
        core::ptr::eq(self.model, other.model)
    }

    /// Whether the model was compared with a real card. The pre-Volta operations were not.
    pub fn checked_on_a_card(&self) -> bool {
        self.gpu != Gpu::BeforeVolta
    }
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Operation {}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Operation").field(&self.name).finish()
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
