//! Replacing calls by the functions' definitions.

use super::functions::{self, Body};
use super::graph::{Builder, Graph, Node, NodeId, Operator};
use super::parser;

/// A power with a whole exponent up to this is multiplied out, which keeps it exact.
const MAX_WHOLE_EXPONENT: u32 = 64;

pub(crate) fn inline(graph: &Graph) -> Graph {
    let mut inliner = Inliner { builder: Builder::default() };
    let root = inliner.copy(graph, None);
    inliner.builder.finish(root)
}

struct Inliner {
    builder: Builder,
}

impl Inliner {
    /// Copies a graph, with any `arguments` in place of its operands.
    fn copy(&mut self, graph: &Graph, arguments: Option<&[NodeId]>) -> NodeId {
        let mut renamed = Vec::new();
        for node in graph.nodes() {
            let id = match (node.renamed(&renamed), arguments) {
                (Node::Operand(index), Some(arguments)) => arguments[index],
                (Node::Call(name, arguments), _) => self.call(name, arguments),
                (node, _) => self.builder.add(node),
            };
            renamed.push(id);
        }
        renamed[renamed.len() - 1]
    }

    fn call(&mut self, name: &'static str, arguments: Vec<NodeId>) -> NodeId {
        let body = functions::any(name).map(|f| f.body);
        let Some(Body::Defined(definition)) = body else {
            return self.builder.add(Node::Call(name, arguments));
        };
        if name == "pow"
            && let Some(power) = self.simple_power(arguments[0], arguments[1])
        {
            return power;
        }
        let operands: &[_] = if arguments.len() == 1 { &["x"] } else { &["a", "b", "c", "d"] };
        let graph = parser::parse(definition, operands, functions::any);
        self.copy(&graph.expect("the definitions are valid"), Some(&arguments))
    }

    fn simple_power(&mut self, base: NodeId, exponent: NodeId) -> Option<NodeId> {
        match (&self.builder.nodes[base], &self.builder.nodes[exponent]) {
            (Node::E, _) => Some(self.call("exp", vec![exponent])),
            (_, Node::Number(text)) => {
                let whole = text.trim_end_matches(".0").parse().ok();
                Some(self.product(base, whole.filter(|n| (1..=MAX_WHOLE_EXPONENT).contains(n))?))
            }
            (_, &Node::Negate(size)) => {
                let power = self.simple_power(base, size)?;
                Some(self.call("rcp", vec![power]))
            }
            _ => None,
        }
    }

    fn product(&mut self, base: NodeId, factors: u32) -> NodeId {
        if factors == 1 {
            return base;
        }
        let (a, b) = (self.product(base, factors / 2), self.product(base, factors.div_ceil(2)));
        self.builder.add(Node::Binary(Operator::Multiply, a, b))
    }
}
