//! A PTX module as it is written. Nothing here has been given a meaning yet, so a module may hold
//! functions that cannot be run beside those that can.

#[derive(Default)]
pub(crate) struct Module<'a> {
    /// With and without bodies.
    pub functions: Vec<Function<'a>>,
    pub variables: Vec<Declaration<'a>>,
}

pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// Other modules can call it.
    pub is_visible: bool,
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
    pub alignment: Option<u64>,
    pub is_extern: bool,
    pub initializer: Option<Term<'a>>,
    pub line: u32,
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
