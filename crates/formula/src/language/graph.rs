//! A formula as a list of nodes, in which equal parts are stored once.

use std::cmp::Ordering;
use std::collections::HashMap;

/// Why a text is no formula.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FormulaError(pub(crate) String);

/// The index of an earlier node.
pub type NodeId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Operand(usize),
    /// As it was typed, with no sign: a decimal or a hex float.
    Number(String),
    Pi,
    E,
    Negate(NodeId),
    Binary(Operator, NodeId, NodeId),
    Call(&'static str, Vec<NodeId>),
    /// 1 if the relation holds, and else 0.
    Compare(Relation, NodeId, NodeId),
    /// The second if the first is not zero, and else the third.
    Choose(NodeId, NodeId, NodeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

impl Operator {
    pub fn apply<T>(self, a: T, b: T) -> T
    where
        T: std::ops::Add<Output = T>
            + std::ops::Sub<Output = T>
            + std::ops::Mul<Output = T>
            + std::ops::Div<Output = T>,
    {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
        }
    }
}

impl Relation {
    /// The longer symbols come first.
    pub(crate) const SYMBOLS: [(&str, Self); 6] = [
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("==", Self::Equal),
        ("!=", Self::Unequal),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    /// `order` is `None` if a side is NaN.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
            Self::Equal => order == Some(Ordering::Equal),
            Self::Unequal => order != Some(Ordering::Equal),
        }
    }
}

impl Node {
    /// The nodes that it reads.
    pub fn arguments(&self) -> Vec<NodeId> {
        match *self {
            Self::Operand(_) | Self::Number(_) | Self::Pi | Self::E => Vec::new(),
            Self::Negate(a) => vec![a],
            Self::Binary(_, a, b) | Self::Compare(_, a, b) => vec![a, b],
            Self::Call(_, ref arguments) => arguments.clone(),
            Self::Choose(condition, a, b) => vec![condition, a, b],
        }
    }

    /// The same node, reading `renamed[id]` in place of each `id`.
    pub(crate) fn renamed(&self, renamed: &[NodeId]) -> Self {
        let new = |id: &NodeId| renamed[*id];
        match self {
            Self::Negate(a) => Self::Negate(new(a)),
            Self::Binary(operator, a, b) => Self::Binary(*operator, new(a), new(b)),
            Self::Compare(relation, a, b) => Self::Compare(*relation, new(a), new(b)),
            Self::Call(name, arguments) => Self::Call(name, arguments.iter().map(new).collect()),
            Self::Choose(condition, a, b) => Self::Choose(new(condition), new(a), new(b)),
            leaf => leaf.clone(),
        }
    }
}

/// Each node comes after those that it reads, and the last is the result.
#[derive(Clone, Debug)]
pub struct Graph(Vec<Node>);

impl Graph {
    pub fn nodes(&self) -> &[Node] {
        &self.0
    }
}

#[derive(Default)]
pub(crate) struct Builder {
    pub nodes: Vec<Node>,
    ids: HashMap<Node, NodeId>,
}

impl Builder {
    pub fn add(&mut self, node: Node) -> NodeId {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        })
    }

    pub fn integer(&mut self, value: i64) -> NodeId {
        let size = self.add(Node::Number(value.unsigned_abs().to_string()));
        if value < 0 { self.add(Node::Negate(size)) } else { size }
    }

    /// The graph of `root`, without the nodes that it does not need.
    pub fn finish(self, root: NodeId) -> Graph {
        let mut needed = vec![false; root + 1];
        needed[root] = true;
        for id in (0..=root).rev() {
            if needed[id] {
                self.nodes[id].arguments().into_iter().for_each(|argument| needed[argument] = true);
            }
        }
        let (mut kept, mut renamed) = (Vec::new(), Vec::new());
        for (node, is_needed) in self.nodes.iter().zip(needed) {
            renamed.push(kept.len());
            kept.extend(is_needed.then(|| node.renamed(&renamed)));
        }
        Graph(kept)
    }
}
