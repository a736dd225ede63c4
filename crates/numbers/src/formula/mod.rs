//! Mathematical functions written as text: the formula language, and CUDA source read as one.

mod cuda;
mod functions;
mod graph;
mod inline;
mod parser;

use std::fmt;
use std::str::FromStr;

pub use cuda::CudaSource;
pub(crate) use functions::Primitive;
pub use graph::{FormulaError, Graph, Node, NodeId, Operator, Relation};
use mufu::Meaning;

/// A function in exact arithmetic.
#[derive(Clone, Debug)]
pub struct Formula {
    text: String,
    graph: Graph,
    /// Set if it is one of the catalog's functions, which have a fast reference of their own.
    meaning: Option<Meaning>,
}

impl Formula {
    /// Reads a formula in which the names `operands` stand for the operands, in order. The text
    /// that it keeps has passed the parser, so it is one line that is safe in a source file's comment.
    pub fn parse(text: &str, operands: &[&str]) -> Result<Self, FormulaError> {
        let words: Vec<_> = text.split_whitespace().collect();
        let text = words.join(" ").replace("**", "^").replace('−', "-").replace('π', "pi");
        let graph = parser::parse(&text.to_ascii_lowercase(), operands, functions::public)?;
        Ok(Self { text, graph, meaning: None })
    }

    /// A function of CUDA's library, or an instruction of PTX, applied to this many operands.
    pub fn of_name(name: &str, operands: usize) -> Option<Self> {
        let function = functions::from_cuda(name).or_else(|| functions::from_ptx(name))?;
        let names = if operands == 1 { &["x"] } else { ["a", "b", "c", "d"].get(..operands)? };
        Self::parse(&format!("{}({})", function.name, names.join(", ")), names).ok()
    }

    /// What CUDA source means if nothing in it is rounded. `text` is what to call that.
    pub fn of_cuda(text: String, source: &CudaSource) -> Result<Self, FormulaError> {
        Ok(Self { text, graph: source.read()?, meaning: None })
    }

    /// Its graph, with each call that `keep` refuses replaced by the function's definition.
    /// Primitives have none, and stay.
    pub fn inlined(&self, keep: fn(&str) -> bool) -> Graph {
        inline::inline(&self.graph, keep)
    }

    pub fn meaning(&self) -> Option<Meaning> {
        self.meaning
    }

    /// The function's name, if the formula is no more than one call on the first operand.
    pub fn lone_call(&self) -> Option<&'static str> {
        match self.graph.nodes() {
            [Node::Operand(0), Node::Call(name, _)] => Some(name),
            _ => None,
        }
    }
}

impl From<Meaning> for Formula {
    fn from(meaning: Meaning) -> Self {
        let text = match meaning {
            Meaning::SinTurns => "sinpi(2 * x)".into(),
            Meaning::CosTurns => "cospi(2 * x)".into(),
            _ => meaning.formula().replace('·', "*"),
        };
        let operands: &[_] = if text.contains('b') { &["a", "b", "c"] } else { &["x"] };
        let formula = Self::parse(&text, operands).expect("the catalog's formulas are valid");
        Self { text: meaning.formula().into(), meaning: Some(meaning), ..formula }
    }
}

/// A formula in `x`.
impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        Self::parse(text, &["x"])
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
