//! CUDA source, read as the formula that it would compute if nothing were rounded.
//!
//! The source has passed the compiler, so this checks nothing. It runs the code on symbols: a
//! branch that depends on an operand becomes a choice between both outcomes, and a loop must count
//! with integers. Whatever else it meets, it refuses by name.

mod expressions;
mod lexer;
mod macros;
mod reader;
mod statements;

pub use lexer::code_tokens;
use reader::{Reader, Value};

use crate::language::graph::{FormulaError, Graph, Node};

pub struct CudaSource<'a> {
    /// A file's text, with the functions and constants that the body may use.
    pub file: &'a str,
    /// Statements, which end in a `return`.
    pub body: &'a str,
    pub operands: &'a [&'a str],
}

impl CudaSource<'_> {
    pub(crate) fn read(&self) -> Result<Graph, FormulaError> {
        let text = format!("{}\n{{\n{}\n}}", self.file, self.body);
        let tokens = macros::expanded(&text).map_err(FormulaError)?;
        let mut reader = Reader::new(&tokens);
        let start =
            reader.read_globals().ok_or(FormulaError("its braces do not pair up".into()))?;
        let operands = self.operands.iter().enumerate();
        let locals = operands
            .map(|(index, &name)| (name, Value::Real(reader.builder.add(Node::Operand(index)))))
            .collect();
        let result = reader.run_body(start, locals).map_err(FormulaError)?;
        let root = reader.real(result).map_err(FormulaError)?;
        Ok(reader.builder.finish(root))
    }
}
