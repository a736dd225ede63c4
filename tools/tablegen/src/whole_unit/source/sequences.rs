//! The catalog's instruction sequences, in the description's language.
//!
//! A sequence comes as straight-line code with selections. It is written as the card runs it: a
//! selection becomes an `if` that overwrites a register.

use anyhow::{Result, bail};
use mufu::arithmetic::{Rounding, Subnormals};
use mufu::trace::{Condition, Statement, Word};
use mufu::unit::{Function, Half};
use mufu::{MAX_OPERANDS, Operation, Simulator};

/// An operation's function, before linking puts `mufu_` in front.
pub fn name(op: &Operation) -> String {
    format!("bits_{}_{}", op.layer.name(), op.function)
}

/// A function for each operation. Where several are one sequence, the others call the first.
pub fn all(operations: &[&Operation]) -> Result<String> {
    let mut paragraphs = vec!["// ---- The operations".to_string()];
    for (index, op) in operations.iter().enumerate() {
        let body = match operations[..index].iter().find(|other| other.same_instructions_as(op)) {
            Some(other) if op.results.len() == 1 => {
                vec![format!("return {}({});", name(other), op.operands.join(", "))]
            }
            _ => Body::of(op)?,
        };
        let (signature, body) = (signature(op), body.join("\n    "));
        paragraphs.push(format!("// {op}: {}\n{signature} {{\n    {body}\n}}", op.summary));
    }
    Ok(paragraphs.join("\n\n"))
}

fn signature(op: &Operation) -> String {
    let mut parameters: Vec<_> = op.operands.iter().map(|name| format!("{name}: u32")).collect();
    if let [_] = op.results {
        return format!("fn {}({}) -> u32", name(op), parameters.join(", "));
    }
    parameters.extend(op.results.iter().map(|name| format!("{name}_out: ptr<function, u32>")));
    format!("fn {}({})", name(op), parameters.join(", "))
}

/// A function's lines, while they are written.
struct Body<'a> {
    op: &'a Operation,
    statements: Vec<Statement>,
    results: Vec<Word>,
    /// For each statement so far, the variable that holds its result, or else its expression.
    values: Vec<String>,
    registers: usize,
    lines: Vec<String>,
}

impl<'a> Body<'a> {
    fn of(op: &'a Operation) -> Result<Vec<String>> {
        let program = Simulator::default().trace(op, [0; MAX_OPERANDS]).program();
        let (statements, results) =
            (program.statements().copied().collect(), program.results().to_vec());
        let mut body =
            Self { op, statements, results, values: vec![], registers: 0, lines: vec![] };
        for index in 0..body.statements.len() {
            let value = body.write(index)?;
            body.values.push(value);
        }
        for (name, &word) in op.results.iter().zip(&body.results) {
            let (value, note) = (body.value(word), body.note(word));
            body.lines.push(match op.results {
                [_] => format!("return {value};{note}"),
                _ => format!("*{name}_out = {value};{note}"),
            });
        }
        Ok(body.lines)
    }

    /// Writes a statement's lines, if it needs any, and gives its entry in `values`.
    fn write(&mut self, index: usize) -> Result<String> {
        match self.statements[index] {
            Statement::Test(condition, x) => {
                let name = match condition {
                    Condition::Tiny => "tiny",
                    Condition::Huge => "huge",
                    Condition::BelowMinus126 => "low",
                };
                self.lines.push(format!("let {name}: bool = is_{name}({});", self.value(x)));
                Ok(name.into())
            }
            Statement::Select(test, [yes, no]) => {
                let register = match no {
                    Word::Result(earlier) if self.overwriter(earlier) == Some(index) => {
                        self.values[earlier].clone()
                    }
                    _ => self.declare("var", &self.value(no), &self.note(no)),
                };
                let (test, value, note) = (&self.values[test], self.value(yes), self.note(yes));
                self.lines.push(format!("if ({test}) {{ {register} = {value}; }}{note}"));
                Ok(register)
            }
            statement if self.is_written_where_used(index) => self.expression(statement),
            statement => {
                let keyword = if self.overwriter(index).is_some() { "var" } else { "let" };
                let note = constant_note(statement.operands());
                Ok(self.declare(keyword, &self.expression(statement)?, &note))
            }
        }
    }

    fn declare(&mut self, keyword: &str, value: &str, note: &str) -> String {
        let register = format!("r{}", self.registers);
        self.registers += 1;
        self.lines.push(format!("{keyword} {register}: u32 = {value};{note}"));
        register
    }

    /// The statements that read a statement's result, in order.
    fn readers(&self, index: usize) -> Vec<usize> {
        let reads =
            |&other: &usize| self.statements[other].operands().contains(&Word::Result(index));
        (0..self.statements.len()).filter(reads).collect()
    }

    /// The selection that may take over a statement's register, because nothing reads it later.
    fn overwriter(&self, index: usize) -> Option<usize> {
        let word = Word::Result(index);
        self.readers(index).pop().filter(|&last| {
            matches!(self.statements[last], Statement::Select(_, [_, no]) if no == word)
                && !self.results.contains(&word)
        })
    }

    /// A predicated step stands in its `if`, and the last step in the `return`. Either comes next,
    /// so no register changes in between.
    fn is_written_where_used(&self, index: usize) -> bool {
        let word = Word::Result(index);
        match self.statements.get(index + 1) {
            None => true,
            Some(&Statement::Select(_, [yes, _])) => {
                yes == word && self.readers(index).len() == 1 && !self.results.contains(&word)
            }
            Some(_) => false,
        }
    }

    fn value(&self, word: Word) -> String {
        match word {
            Word::Operand(index) => self.op.operands[index].into(),
            Word::Constant(bits) => format!("{bits:#010x}u"),
            Word::Result(index) => self.values[index].clone(),
        }
    }

    /// The comment for a line that has this word's value in it.
    fn note(&self, word: Word) -> String {
        match word {
            Word::Result(index) if matches!(self.statements[index], Statement::Select(..)) => {
                String::new()
            }
            Word::Result(index) if self.is_written_where_used(index) => {
                constant_note(self.statements[index].operands())
            }
            _ => constant_note(&[word]),
        }
    }

    fn expression(&self, statement: Statement) -> Result<String> {
        let words: Vec<_> = statement.operands().iter().map(|&word| self.value(word)).collect();
        let all = words.join(", ");
        let half = |half| if half == Half::F16 { "f16" } else { "bf16" };
        Ok(match statement {
            Statement::Unit(Function::RroSin, _) => format!("unit_rro_sin({all})"),
            Statement::Unit(Function::RroCos, _) => format!("unit_rro_cos({all})"),
            Statement::Unit(function, _) => {
                format!("{}({all})", function.name().replace("MUFU.", "unit_").to_lowercase())
            }
            Statement::Mul(_, rounding, flush) => format!("fmul({all}, {})", mode(rounding, flush)),
            Statement::Add(_, flush) => format!("fadd({all}, {})", mode(Rounding::Nearest, flush)),
            Statement::Fma(_, flush) => format!("ffma({all}, {})", mode(Rounding::Nearest, flush)),
            Statement::Widen(format, _, 0) => format!("from_{}({all})", half(format)),
            Statement::Widen(format, ..) => format!("from_{}({all} >> 16u)", half(format)),
            Statement::Narrow(format, _) => format!("to_{}({all})", half(format)),
            Statement::Join(_) => format!("{} | ({} << 16u)", words[0], words[1]),
            _ => bail!("{} cannot be exported: it has {statement:?}", self.op),
        })
    }
}

fn mode(rounding: Rounding, subnormals: Subnormals) -> String {
    let rounding = if rounding == Rounding::Nearest { "RN" } else { "RZ" };
    if subnormals == Subnormals::Flush { format!("{rounding} | FTZ") } else { rounding.into() }
}

/// A comment with the value of the f32 constant among these words, if there is one.
fn constant_note(words: &[Word]) -> String {
    let note = |word: &Word| match *word {
        Word::Constant(bits) if bits & 0x807f_ffff == 0 => {
            Some(format!(" // 2^{}", (bits >> 23) as i32 - 127))
        }
        Word::Constant(bits) => Some(format!(" // {}", f32::from_bits(bits))),
        _ => None,
    };
    words.iter().find_map(note).unwrap_or_default()
}
