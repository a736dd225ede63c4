//! Declarations, assignments, branches and loops.

use super::macros::{closing, split_at_commas};
use super::reader::{
    Definition, Reader, Result, State, Value, Variable, is_integer_type, is_name, unreadable,
};
use crate::language::functions;
use crate::language::graph::Node;

const MAX_ARRAY: usize = 256;

impl<'a> Reader<'a> {
    /// Notes the file's functions and constants, and finds the block that follows them. A constant
    /// that cannot be read matters only to the code that uses it.
    pub fn read_globals(&mut self) -> Option<usize> {
        loop {
            let (start, rest) = (self.at, self.rest());
            let end = rest.iter().position(|token| ["{", "}", ";", "#"].contains(token))?;
            let head = &rest[..end];
            let position = |mark| head.iter().position(|&token| token == mark);
            let is_constant =
                position("=").is_some_and(|at| position("(").is_none_or(|open| at < open));
            self.at += end;
            match (rest[end], head) {
                ("{", []) => return Some(start),
                (_, [first, ..]) if is_constant && *first != "template" => {
                    self.at = start;
                    let is_read = self.declaration().is_ok();
                    let declared = std::mem::take(&mut self.state).locals;
                    for variable in declared.into_iter().filter(|_| is_read) {
                        // Which of two constants with one name is meant is not known.
                        match self.variable(variable.name) {
                            Some(earlier) => earlier.value = Value::Unset,
                            None => self.globals.push(variable),
                        }
                    }
                    self.at = start + rest.iter().position(|&token| token == ";")? + 1;
                }
                ("{", ["namespace", ..] | ["extern", _]) => self.at += 1,
                ("{", _) => {
                    if let Some(open) = position("(")
                        && let [words @ .., name] = &head[..open]
                    {
                        let parameters = head.get(open + 1..open + closing(&head[open..])?)?;
                        let definition =
                            Definition { name, head: words, parameters, body: self.at };
                        self.definitions.push(definition);
                    }
                    self.skip_brackets().ok()?;
                }
                _ => self.at += 1,
            }
        }
    }

    /// Runs the block at `start` as a function with these variables, and gives its result.
    pub fn run_body(&mut self, start: usize, locals: Vec<(&'a str, Value)>) -> Result<Value> {
        let variable =
            |(name, value)| Variable { name, is_integer: !matches!(value, Value::Real(_)), value };
        let inner =
            State { locals: locals.into_iter().map(variable).collect(), ..State::default() };
        let (outer, at) = (std::mem::replace(&mut self.state, inner), self.at);
        self.at = start;
        self.statement()?;
        self.at = at;
        Ok(std::mem::replace(&mut self.state, outer).result)
    }

    fn statement(&mut self) -> Result<()> {
        self.nested(|reader| match reader.advance() {
            ";" => Ok(()),
            "{" => reader.block(),
            "if" => reader.branch(),
            "for" => reader.counted_loop(),
            "return" => reader.give_result(),
            "asm" | "__asm__" => reader.assembly(),
            word @ ("while" | "do" | "switch" | "goto" | "break" | "continue" | "else" | "#") => {
                Err(unreadable(word))
            }
            _ => {
                reader.at -= 1;
                reader.simple_statement()?;
                reader.need(";")
            }
        })
    }

    fn block(&mut self) -> Result<()> {
        let outer = self.state.locals.len();
        while !self.take("}") {
            match self.state.returned {
                Value::Integer(1) => self.skip_statement()?,
                _ => self.statement()?,
            }
        }
        self.state.locals.truncate(outer);
        Ok(())
    }

    fn skip_statement(&mut self) -> Result<()> {
        self.nested(|reader| match reader.peek() {
            "{" => reader.skip_brackets().map(drop),
            "#" | "" => Err(unreadable(reader.peek())),
            word @ ("if" | "for" | "while") => {
                reader.at += 1;
                reader.take("constexpr");
                reader.skip_brackets()?;
                reader.skip_statement()?;
                if word == "if" && reader.take("else") { reader.skip_statement() } else { Ok(()) }
            }
            _ => {
                let end = reader.rest().iter().position(|&token| token == ";");
                reader.at += 1 + end.ok_or_else(|| unreadable(reader.peek()))?;
                Ok(())
            }
        })
    }

    fn give_result(&mut self) -> Result<()> {
        let value = self.expression()?;
        let State { returned, result, .. } = self.state.clone();
        self.state.result = self.choose(&returned, result, value)?;
        self.state.returned = Value::Integer(1);
        self.need(";")
    }

    fn branch(&mut self) -> Result<()> {
        self.take("constexpr");
        self.need("(")?;
        let condition = self.expression()?;
        self.need(")")?;
        if let Value::Integer(constant) = condition {
            let arm = |reader: &mut Self, is_taken| {
                if is_taken { reader.statement() } else { reader.skip_statement() }
            };
            arm(self, constant != 0)?;
            return if self.take("else") { arm(self, constant == 0) } else { Ok(()) };
        }
        let before = self.state.clone();
        self.statement()?;
        let then = std::mem::replace(&mut self.state, before);
        if self.take("else") {
            self.statement()?;
        }
        let mut merged = self.state.clone();
        for (variable, other) in merged.locals.iter_mut().zip(then.locals) {
            variable.value = self.choose(&condition, other.value, variable.value.clone())?;
        }
        merged.returned = self.choose(&condition, then.returned, merged.returned)?;
        merged.result = self.choose(&condition, then.result, merged.result)?;
        self.state = merged;
        Ok(())
    }

    fn counted_loop(&mut self) -> Result<()> {
        let (outer, head) = (self.state.locals.len(), self.at);
        self.skip_brackets()?;
        let body = std::mem::replace(&mut self.at, head + 1);
        self.statement()?;
        let test = self.at;
        loop {
            self.at = test;
            match self.expression()? {
                Value::Integer(0) => break,
                Value::Integer(_) => self.need(";")?,
                _ => return Err("a loop's length depends on a float".into()),
            }
            let step = std::mem::replace(&mut self.at, body);
            self.statement()?;
            self.at = step;
            self.simple_statement()?;
            self.need(")")?;
        }
        self.at = body;
        self.state.locals.truncate(outer);
        self.skip_statement()
    }

    fn simple_statement(&mut self) -> Result<()> {
        match *self.rest() {
            [first, second, ..] if is_name(first) && is_name(second) => self.declaration(),
            [name, "(", ..] => self.sine_and_cosine(name),
            _ => self.assignment(),
        }
    }

    fn declaration(&mut self) -> Result<()> {
        let names = self.rest().iter().take_while(|token| is_name(token)).count();
        let words = &self.rest()[..names.saturating_sub(1)];
        self.at += words.len();
        let is_integer = words.iter().any(|word| is_integer_type(word));
        loop {
            let name = self.advance();
            let mut value = Value::Unset;
            if self.take("[") {
                let length = if self.peek() == "]" { 0 } else { self.index(MAX_ARRAY)? };
                value = Value::Array(vec![Value::Unset; length]);
                self.need("]")?;
            }
            if self.take("=") || ["{", "("].contains(&self.peek()) {
                value = self.initial_value(value)?;
            }
            let is_integer =
                if words.contains(&"auto") { !matches!(value, Value::Real(_)) } else { is_integer };
            let value = self.converted(value, is_integer)?;
            self.state.locals.push(Variable { name, is_integer, value });
            if !self.take(",") {
                return Ok(());
            }
        }
    }

    fn initial_value(&mut self, declared: Value) -> Result<Value> {
        if !self.take("{") {
            return self.expression();
        }
        let mut items = self.list("}")?;
        let Value::Array(room) = declared else {
            return Ok(items.pop().unwrap_or(Value::Integer(0)));
        };
        items.resize(room.len().max(items.len()), Value::Integer(0));
        Ok(Value::Array(items))
    }

    fn assignment(&mut self) -> Result<()> {
        let prefix = ["++", "--"].into_iter().find(|mark| self.take(mark));
        let target = self.at;
        let name = self.advance();
        let index = self.take("[").then(|| self.index(MAX_ARRAY)).transpose()?;
        self.at += usize::from(index.is_some());
        let mark = prefix.unwrap_or_else(|| self.advance());
        let right = match mark {
            "++" | "--" => Value::Integer(1),
            "=" | "+=" | "-=" | "*=" | "/=" => self.expression()?,
            _ => return Err(unreadable(mark)),
        };
        let value = if mark == "=" {
            right
        } else {
            let end = std::mem::replace(&mut self.at, target);
            let old = self.primary()?;
            self.at = end;
            self.binary(&mark[..1], old, right)?
        };
        self.store(name, index, value)
    }

    fn store(&mut self, name: &str, index: Option<usize>, value: Value) -> Result<()> {
        let local = self.state.locals.iter().rposition(|variable| variable.name == name);
        let local = local.ok_or_else(|| format!("it changes `{name}`, which is not a local"))?;
        let value = self.converted(value, self.state.locals[local].is_integer)?;
        match (&mut self.state.locals[local].value, index) {
            (Value::Array(items), Some(index)) if index < items.len() => items[index] = value,
            (position, None) => *position = value,
            _ => return Err(unreadable(name)),
        }
        Ok(())
    }

    /// `sincosf(x, &s, &c)` and its kin.
    fn sine_and_cosine(&mut self, name: &str) -> Result<()> {
        let functions = match name.trim_start_matches('_').trim_end_matches('f') {
            "sincos" => ["sin", "cos"],
            "sincospi" => ["sinpi", "cospi"],
            _ => return Err(unreadable(name)),
        };
        self.at += 2;
        let angle = self.expression().and_then(|angle| self.real(angle))?;
        for function in functions {
            self.need(",").and_then(|()| self.need("&"))?;
            let (target, id) =
                (self.advance(), self.builder.add(Node::Call(function, vec![angle])));
            self.store(target, None, Value::Real(id))?;
        }
        self.need(")")
    }

    /// One arithmetic instruction, as in `asm("tanh.approx.f32 %0, %1;" : "=f"(y) : "f"(x))`.
    fn assembly(&mut self) -> Result<()> {
        let _ = self.take("volatile") || self.take("__volatile__");
        self.need("(")?;
        let text = self.advance().replace("\\n", " ").replace("\\t", " ");
        let text = text.trim_matches(['"', ' ', ';']);
        let refused = || format!("the assembly `{text}` is not one arithmetic instruction");
        let (opcode, slots) = text.split_once(' ').ok_or_else(refused)?;
        let function = functions::from_ptx(opcode).ok_or_else(refused)?;

        let [":", constraint, "(", target, ")", ..] = *self.rest() else { return Err(refused()) };
        self.at += 5;
        let old = self.variable(target).filter(|_| constraint.contains('+'));
        let mut values = vec![old.map_or(Value::Unset, |variable| variable.value.clone())];
        while (self.take(":") || self.take(",")) && self.rest().get(1) == Some(&"(") {
            self.at += 1;
            values.push(self.primary()?);
        }
        self.need(")").and_then(|()| self.need(";"))?;

        let slot = |slot: &str| values.get(slot.trim().strip_prefix('%')?.parse::<usize>().ok()?);
        let sources = slots.strip_prefix("%0,").ok_or_else(refused)?.split(',').map(slot);
        let sources = sources.map(|value| self.real(value.ok_or_else(refused)?.clone()));
        let arguments = sources.collect::<Result<Vec<_>>>()?;
        if arguments.len() != function.arity {
            return Err(refused());
        }
        let id = self.builder.add(Node::Call(function.name, arguments));
        self.store(target, None, Value::Real(id))
    }

    /// Calls one of the file's own functions, if it has one of this name.
    pub fn call_defined(&mut self, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
        let mut overloads = self.definitions.iter().filter(|definition| definition.name == name);
        let Some(&Definition { head, parameters, body, .. }) = overloads.next() else {
            return Ok(None);
        };
        if overloads.next().is_some() {
            return Err(format!("the file defines `{name}` more than once"));
        }
        let mut locals = Vec::new();
        for (index, words) in split_at_commas(parameters).into_iter().enumerate() {
            let declared = words.split(|&word| word == "=").next().unwrap_or_default();
            let is_passed_on =
                declared.contains(&"*") || declared.contains(&"&") && !declared.contains(&"const");
            let Some(&parameter) = declared.last().filter(|_| !is_passed_on) else {
                return Err(format!("`{name}` takes a pointer or a reference"));
            };
            let value = match arguments.get(index) {
                Some(argument) => argument.clone(),
                None => self.value_of(words.get(declared.len() + 1..).unwrap_or_default())?,
            };
            let is_integer = declared.iter().any(|word| is_integer_type(word));
            locals.push((parameter, self.converted(value, is_integer)?));
        }
        let result = self.run_body(body, locals)?;
        self.converted(result, head.last().is_some_and(|word| is_integer_type(word))).map(Some)
    }

    /// The value of an expression that stands elsewhere.
    fn value_of(&mut self, tokens: &'a [&'a str]) -> Result<Value> {
        let position = (std::mem::replace(&mut self.tokens, tokens), std::mem::take(&mut self.at));
        let value = self.expression();
        (self.tokens, self.at) = position;
        value
    }
}
