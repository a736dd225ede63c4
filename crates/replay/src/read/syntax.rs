//! A PTX module as it is written. Nothing here has been given a meaning yet, so a module may hold
//! functions that cannot be run beside those that can.

use super::source_lines::SourceLines;
use std::collections::HashMap;

use crate::cpp_name::CppName;
use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Module<'a> {
    /// With and without bodies.
    pub functions: Vec<Function<'a>>,
    pub variables: Vec<Declaration<'a>>,
    /// Each further name of a function, with its own.
    pub aliases: HashMap<&'a str, &'a str>,
    pub source_lines: SourceLines,
    /// All of it, with its comments.
    pub text: &'a str,
    /// Such as `sm_90`.
    pub target: &'a str,
    /// The lines of its first token and of its last.
    pub first_line: u32,
    pub last_line: u32,
    /// It changes with any token, and with the line of any as counted from the first.
    pub digest: u64,
}

/// The number in the name of a target, such as 90 in `sm_90a`.
pub(crate) fn capability(target: &str) -> u32 {
    target.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0)
}

impl<'a> Module<'a> {
    /// Each name of a device function that has a body, with that one's index.
    pub fn device_functions(&self) -> impl Iterator<Item = (&'a str, usize)> {
        let all = self.functions.iter().zip(0..);
        let defined = all.filter(|(function, _)| function.body.is_some() && !function.is_kernel);
        let own: HashMap<_, _> = defined.map(|(function, index)| (function.name, index)).collect();
        let aliases =
            self.aliases.iter().filter_map(|(&alias, name)| Some((alias, *own.get(name)?)));
        Vec::from_iter(aliases).into_iter().chain(own)
    }

    /// The kernel or the device function with a name in PTX or in C++, or else the only one.
    pub fn choose(&self, name: Option<&str>, is_kernel: bool) -> Result<&Function<'a>> {
        let defined = self.functions.iter().filter(|function| function.body.is_some());
        let all: Vec<_> = defined.filter(|function| function.is_kernel == is_kernel).collect();
        let distance = |function: &Function| match name {
            Some(name) if function.name == name => Some(0),
            Some(name) => CppName::of(function.name).distance_to(name).map(|steps| 1 + steps),
            None => Some(usize::from(!function.is_visible)),
        };
        let least = all.iter().filter_map(|function| distance(function)).min();
        let best = Vec::from_iter(all.iter().filter(|function| distance(function) == least));
        let (kind, directive) =
            if is_kernel { ("kernel", ".entry") } else { ("device function", ".func") };
        let problem = match (name, least, &best[..]) {
            (_, Some(_), [only]) => return Ok(only),
            (_, _, []) => format!(
                "the PTX has no {kind} ({directive}); a template needs its arguments, as in `name<float>`"
            ),
            (None, ..) => format!("name one of the {kind}s:"),
            (Some(name), None, _) => format!("no {kind} is named {name:.200}; there are:"),
            (Some(name), ..) => format!("several {kind}s are named {name:.200}:"),
        };
        let listed = if name.is_some() { best } else { all.iter().collect() };
        let lines =
            listed.iter().take(MOST_LISTED).map(|function| format!("\n  {}", function.heading()));
        let more = listed.len().checked_sub(MOST_LISTED).filter(|&more| more > 0);
        let more = more.map(|more| format!("\n  and {more} more"));
        Err(Error::invalid(String::from_iter([problem].into_iter().chain(lines).chain(more))))
    }
}

/// The most functions that a message lists.
const MOST_LISTED: usize = 50;

impl Function<'_> {
    /// Its name and its parameters' types, as C++ has them if the name tells, and else as PTX has them.
    fn heading(&self) -> String {
        let name = CppName::of(self.name);
        if name.parameters.is_some() {
            return name.to_string();
        }
        let in_ptx = |Declaration { ty, extents, .. }: &Declaration| {
            String::from_iter(
                [ty.to_string()]
                    .into_iter()
                    .chain(extents.iter().map(|extent| format!("[{extent}]"))),
            )
        };
        format!("{name}({})", Vec::from_iter(self.parameters.iter().map(in_ptx)).join(", "))
    }
}

#[derive(Default)]
pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// Other modules can call it.
    pub is_visible: bool,
    /// It is visible, or weak.
    pub is_linked: bool,
    /// What `.reqntid` gives.
    pub required_block: Option<[u32; 3]>,
    /// The product of what `.maxntid` gives.
    pub most_threads: Option<u32>,
    /// What `.reqnctapercluster` gives.
    pub cluster: Option<[u32; 3]>,
    /// A launch must have a shape for its clusters.
    pub needs_clusters: bool,
    /// What `.maxclusterrank` gives.
    pub largest_cluster: Option<u32>,
    pub results: Vec<Declaration<'a>>,
    pub parameters: Vec<Declaration<'a>>,
    pub body: Option<Vec<(Statement<'a>, u32)>>,
    pub line: u32,
}

/// A register, a parameter or a variable.
#[derive(Clone)]
pub(crate) struct Declaration<'a> {
    /// `reg`, `param`, `local`, `shared`, `global` or `const`.
    pub space: &'a str,
    /// The name of its type.
    pub ty: &'a str,
    pub name: &'a str,
    /// The N of `%r<N>`.
    pub register_count: Option<u64>,
    /// The extents of an array or a vector; 0 for an open one.
    pub extents: Vec<u64>,
    /// The N of `.vN`, or else 1.
    pub lanes: u64,
    pub alignment: Option<u64>,
    pub is_extern: bool,
    /// Other modules can name it.
    pub is_linked: bool,
    pub initializer: Option<Term<'a>>,
    pub line: u32,
}

impl Declaration<'_> {
    /// It tells the declarations of one module apart, and gives their order.
    pub fn position_in_text(&self) -> usize {
        self.name.as_ptr().addr()
    }
}

pub(crate) enum Statement<'a> {
    Instruction(Instruction<'a>),
    Label(&'a str),
    /// A list of labels for `brx.idx`, with its own name.
    BranchTargets(&'a str, Vec<Term<'a>>),
    Declare(Declaration<'a>),
    OpenScope,
    CloseScope,
}

pub(crate) struct Instruction<'a> {
    pub guard: Option<Term<'a>>,
    /// With its modifiers.
    pub opcode: &'a str,
    pub operands: Vec<Term<'a>>,
}

/// An operand, or an initial value.
#[derive(Clone, Debug)]
pub(crate) enum Term<'a> {
    /// A name, with what is added to it.
    Name(&'a str, u64),
    /// `!p`.
    Not(&'a str),
    /// `-a`, which only `vmad` takes.
    Negated(&'a str),
    /// The element of a vector register with this index. No text has this: it stands for part of a name.
    Element(&'a str, usize),
    /// `p|q`.
    Both(&'a str, &'a str),
    /// In two's complement.
    Integer(u64),
    F32(u32),
    F64(u64),
    /// In square brackets.
    Address(Vec<Term<'a>>),
    /// In braces.
    Vector(Vec<Term<'a>>),
    /// In parentheses.
    List(Vec<Term<'a>>),
    /// `0xff00(term)`: one byte of an address, in an initial value.
    Masked(u64, Box<Term<'a>>),
}

impl<'a> Term<'a> {
    pub fn elements_of(vector: &'a str, count: usize) -> Self {
        Self::Vector((0..count).map(|index| Self::Element(vector, index)).collect())
    }

    pub fn each_name(&self, visit: &mut impl FnMut(&'a str)) {
        match self {
            Self::Name(name, _) => visit(name),
            Self::Masked(_, inner) => inner.each_name(visit),
            Self::Vector(items) => items.iter().for_each(|item| item.each_name(visit)),
            _ => (),
        }
    }
}
