//! The mathematical functions that operations stand for.

/// A mathematical function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`formula` defines each")]
pub enum Meaning {
    Sin,
    Cos,
    SinTurns,
    CosTurns,
    Tan,
    Tanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Reciprocal,
    ReciprocalSqrt,
    Sqrt,
    Power,
    Divide,
    Multiply,
    Add,
    MultiplyAdd,
}

impl Meaning {
    /// The function, written out.
    pub const fn formula(self) -> &'static str {
        match self {
            Self::Sin => "sin(x)",
            Self::Cos => "cos(x)",
            Self::SinTurns => "sin(2πx)",
            Self::CosTurns => "cos(2πx)",
            Self::Tan => "tan(x)",
            Self::Tanh => "tanh(x)",
            Self::Exp => "e^x",
            Self::Exp2 => "2^x",
            Self::Exp10 => "10^x",
            Self::Log => "ln(x)",
            Self::Log2 => "log2(x)",
            Self::Log10 => "log10(x)",
            Self::Reciprocal => "1/x",
            Self::ReciprocalSqrt => "1/sqrt(x)",
            Self::Sqrt => "sqrt(x)",
            Self::Power => "a^b",
            Self::Divide => "a/b",
            Self::Multiply => "a·b",
            Self::Add => "a+b",
            Self::MultiplyAdd => "a·b+c",
        }
    }
}
