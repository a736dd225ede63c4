//! From PTX text to a program: tokens, syntax, instructions, and single assignment.

pub(crate) mod decode;
mod expression;
mod lexer;
pub(crate) mod lower;
mod parser;
mod single_assignment;
pub(crate) mod source_lines;
pub(crate) mod syntax;

pub(crate) use parser::parse;
