//! Why PTX could not be loaded or run.

use std::fmt;

/// A problem, at a line of the PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What kind of problem it is.
    pub kind: ErrorKind,
    /// From 1; `None` if no one line is to blame.
    pub line: Option<u32>,
    /// The problem in words.
    pub message: String,
    /// The lane of the tile that is to blame.
    pub(crate) lane: Option<usize>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "PTX line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not PTX, or the arguments do not fit it.
    Invalid,
    /// It uses something that is not modelled. Nothing is ever skipped or approximated.
    NotModelled,
    /// It goes beyond one of the [limits](crate::limits).
    Limit,
    /// The program did something wrong as it ran, such as an access out of bounds.
    Fault,
    /// The launch was told to [stop](crate::Launch::stop).
    Stopped,
    /// The listing of the machine code is not understood.
    Listing,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, line: None, message: message.into(), lane: None }
    }

    /// `what` is the name of an instruction, a modifier or a directive.
    pub(crate) fn not_modelled(what: impl std::fmt::Display) -> Self {
        Self { kind: ErrorKind::NotModelled, ..Self::invalid(format!("{what} is not modelled")) }
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Limit, ..Self::invalid(message) }
    }

    pub(crate) fn listing(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Listing, ..Self::invalid(message) }
    }

    pub(crate) fn fault(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Fault, ..Self::invalid(message) }
    }

    /// Blames a lane, unless a lane is blamed already.
    pub(crate) fn in_lane(self, lane: Option<usize>) -> Self {
        Self { lane: self.lane.or(lane), ..self }
    }

    /// Blames a line, unless a line is blamed already.
    pub(crate) fn at(self, line: u32) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }
}
