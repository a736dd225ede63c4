//! A function of some operands, from whatever text it was read.

use std::fmt;
use std::str::FromStr;

use mufu::Meaning;

use crate::cuda::CudaSource;
use crate::language::graph::{FormulaError, Graph, Node, Operator};
use crate::language::{functions, inline, parser};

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

    /// Its graph, with each call but those of primitives replaced by the function's definition.
    pub(crate) fn inlined(&self) -> Graph {
        inline::inline(&self.graph)
    }

    /// Whether two are written alike, but for spaces, brackets and the names of their operands.
    pub fn is_written_as(&self, other: &Self) -> bool {
        self.graph.nodes() == other.graph.nodes()
    }

    pub fn meaning(&self) -> Option<Meaning> {
        self.meaning
    }

    /// The function's name and a factor, if the formula is one call on the first operand times or over a number.
    pub(crate) fn scaled_call(&self) -> Option<(&'static str, f64)> {
        use Node::*;
        match self.graph.nodes() {
            [Operand(0), Call(name, _)] => Some((name, 1.0)),
            [Operand(0), Number(text), Binary(operator, 0, 1), Call(name, _)]
            | [
                Number(text),
                Operand(0),
                Binary(operator @ Operator::Multiply, 0, 1),
                Call(name, _),
            ] => {
                let number: f64 = text.parse().ok().filter(|_| text.len() < 16)?;
                match operator {
                    Operator::Multiply => Some((name, number)),
                    Operator::Divide => Some((name, 1.0 / number)),
                    _ => None,
                }
            }
            _ => None,
        }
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
