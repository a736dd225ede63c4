//! The back ends by name, and which of them this CPU can run.

use core::{fmt, str::FromStr};

use crate::vector::{avx2, avx512, avx512bw, neon};

/// A way to evaluate slices. A value of this type is proof that this CPU can run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(pub(super) Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Scalar,
    Neon,
    Avx2,
    Avx512Bw,
    Avx512,
}

impl Kind {
    /// From the slowest to the fastest.
    pub const ALL: [Self; 5] = [Self::Scalar, Self::Neon, Self::Avx2, Self::Avx512Bw, Self::Avx512];

    const fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512Bw => "avx512bw",
            Self::Avx512 => "avx512",
        }
    }

    fn is_supported(self) -> bool {
        match self {
            Self::Scalar => true,
            Self::Neon => neon::is_supported(),
            Self::Avx2 => avx2::is_supported(),
            Self::Avx512Bw => avx512bw::is_supported(),
            Self::Avx512 => avx512::is_supported(),
        }
    }
}

impl Backend {
    /// The portable code, which is the specification.
    pub const SCALAR: Self = Self(Kind::Scalar);

    /// The back ends that this CPU can run, from the slowest to the fastest.
    pub fn available() -> impl DoubleEndedIterator<Item = Self> {
        Kind::ALL.into_iter().filter(|kind| kind.is_supported()).map(Self)
    }

    /// The fastest back end that this CPU can run.
    pub fn best() -> Self {
        Self::available().next_back().unwrap_or(Self::SCALAR)
    }

    /// The back end that the variable `MUFU_BACKEND` names, or the best if it is unset or empty.
    /// The programs and bindings ask this; the crate's plain functions never do.
    ///
    /// # Errors
    /// If the name is unknown, or this CPU cannot run it.
    #[cfg(feature = "std")]
    pub fn from_env() -> Result<Self, BackendError> {
        match std::env::var_os("MUFU_BACKEND").filter(|name| !name.is_empty()) {
            Some(name) => name.to_string_lossy().parse(),
            None => Ok(Self::best()),
        }
    }

    /// `scalar`, `neon`, `avx2`, `avx512bw` or `avx512`.
    pub const fn name(self) -> &'static str {
        self.0.name()
    }
}

impl FromStr for Backend {
    type Err = BackendError;

    fn from_str(name: &str) -> Result<Self, BackendError> {
        match Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name)) {
            Some(kind) if kind.is_supported() => Ok(Self(kind)),
            Some(kind) => Err(BackendError::Unsupported(kind.name())),
            None => Err(BackendError::Unknown),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Why a name gives no back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackendError {
    /// No back end has that name.
    Unknown,
    /// This CPU, or this build, cannot run the back end with this name.
    Unsupported(&'static str),
}

impl fmt::Display for BackendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => {
                write!(f, "unknown back end: the names are scalar, neon, avx2, avx512bw and avx512")
            }
            Self::Unsupported(name) => {
                write!(
                    f,
                    "this CPU cannot run the {name} back end; its best is {}",
                    Backend::best()
                )
            }
        }
    }
}

impl core::error::Error for BackendError {}
