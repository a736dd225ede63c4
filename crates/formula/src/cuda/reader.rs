//! The reader's state: its position among the tokens, and the variables.

use super::macros::closing;
use crate::language::graph::{Builder, Node, NodeId};

/// Limits on the steps taken, on their nesting, and on the formula's size.
const MAX_STEPS: usize = 1 << 16;
const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 2000;

/// The reason why the source has no formula.
pub(super) type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    /// A constant of an integer type, whose division truncates.
    Integer(i64),
    /// 1 or 0, depending on an operand.
    Condition(NodeId),
    Real(NodeId),
    Array(Vec<Value>),
    /// Declared, but not yet given a value.
    Unset,
}

#[derive(Clone)]
pub(super) struct Variable<'a> {
    pub name: &'a str,
    pub is_integer: bool,
    pub value: Value,
}

/// What statements change.
#[derive(Clone)]
pub(super) struct State<'a> {
    /// The innermost is the last.
    pub locals: Vec<Variable<'a>>,
    /// Whether the function has returned, and with what.
    pub returned: Value,
    pub result: Value,
}

impl Default for State<'_> {
    fn default() -> Self {
        Self { locals: Vec::new(), returned: Value::Integer(0), result: Value::Unset }
    }
}

/// A function that the file defines.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// The words before its name.
    pub head: &'a [&'a str],
    pub parameters: &'a [&'a str],
    /// The position of its opening brace.
    pub body: usize,
}

pub(super) struct Reader<'a> {
    pub tokens: &'a [&'a str],
    pub at: usize,
    pub builder: Builder,
    pub state: State<'a>,
    pub globals: Vec<Variable<'a>>,
    pub definitions: Vec<Definition<'a>>,
    steps: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(tokens: &'a [&'a str]) -> Self {
        let (builder, state, globals, definitions) = Default::default();
        Self { tokens, at: 0, builder, state, globals, definitions, steps: 0, depth: 0 }
    }

    pub fn peek(&self) -> &'a str {
        self.rest().first().copied().unwrap_or_default()
    }

    pub fn rest(&self) -> &'a [&'a str] {
        self.tokens.get(self.at..).unwrap_or_default()
    }

    pub fn advance(&mut self) -> &'a str {
        let token = self.peek();
        self.at += 1;
        token
    }

    pub fn take(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn need(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(unreadable(self.peek())) }
    }

    /// Steps over the brackets that open here, and gives what is inside.
    pub fn skip_brackets(&mut self) -> Result<&'a [&'a str]> {
        let end = closing(self.rest()).filter(|&end| end > 0);
        let inside = &self.rest()[1..end.ok_or_else(|| unreadable(self.peek()))?];
        self.at += inside.len() + 2;
        Ok(inside)
    }

    /// Reads one level deeper, within the limits.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH || self.builder.nodes.len() > MAX_NODES
        {
            return Err(format!(
                "it is beyond the limit of {MAX_NODES} operations, {MAX_STEPS} steps or {MAX_DEPTH} levels"
            ));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn variable(&mut self, name: &str) -> Option<&mut Variable<'a>> {
        self.globals.iter_mut().chain(&mut self.state.locals).rfind(|each| each.name == name)
    }

    pub fn real(&mut self, value: Value) -> Result<NodeId> {
        match value {
            Value::Integer(value) => Ok(self.builder.integer(value)),
            Value::Condition(id) | Value::Real(id) => Ok(id),
            Value::Array(_) => Err("it uses an array as a pointer".into()),
            Value::Unset => Err("it reads a value that was never set".into()),
        }
    }

    /// A value as a variable of that kind holds it.
    pub fn converted(&mut self, value: Value, to_integer: bool) -> Result<Value> {
        match value {
            Value::Array(items) => {
                let items = items.into_iter().map(|item| self.converted(item, to_integer));
                Ok(Value::Array(items.collect::<Result<_>>()?))
            }
            Value::Real(_) if to_integer => Err("it turns a float into an integer".into()),
            Value::Integer(_) | Value::Condition(_) if !to_integer => {
                self.real(value).map(Value::Real)
            }
            _ => Ok(value),
        }
    }

    pub fn choose(&mut self, condition: &Value, then: Value, otherwise: Value) -> Result<Value> {
        Ok(match (condition, then, otherwise) {
            (_, value, Value::Unset) | (_, Value::Unset, value) => value,
            (_, a, b) if a == b => a,
            (_, Value::Array(a), Value::Array(b)) => {
                let items = a.into_iter().zip(b).map(|(a, b)| self.choose(condition, a, b));
                Value::Array(items.collect::<Result<_>>()?)
            }
            (&Value::Integer(condition), a, b) => {
                let is_real = [&a, &b].iter().any(|value| matches!(value, Value::Real(_)));
                self.converted(if condition != 0 { a } else { b }, !is_real)?
            }
            (_, a, b) => {
                let is_real = [&a, &b].iter().any(|value| matches!(value, Value::Real(_)));
                let node =
                    Node::Choose(self.real(condition.clone())?, self.real(a)?, self.real(b)?);
                let id = self.builder.add(node);
                if is_real { Value::Real(id) } else { Value::Condition(id) }
            }
        })
    }
}

pub(super) fn unreadable(token: &str) -> String {
    match token {
        "#" => "what it computes depends on the preprocessor's conditions".into(),
        _ => format!("`{token}` has no meaning in exact arithmetic here"),
    }
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

pub(super) fn is_integer_type(word: &str) -> bool {
    ["int", "unsigned", "long", "short", "char", "bool", "size_t"].contains(&word)
        || word.trim_start_matches('u').starts_with("int") && word.ends_with("_t")
}
