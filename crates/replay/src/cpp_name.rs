//! The names that C++ has for the symbols of PTX.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A function or a variable, as C++ names it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CppName {
    /// Such as `ns::scale<float>`.
    pub name: String,
    /// Such as `(float*, int)`. A variable has none, and the symbol of an `extern "C"` function tells none.
    pub parameters: Option<String>,
}

impl CppName {
    /// The name behind a symbol of PTX.
    pub fn of(symbol: &str) -> Self {
        Self::demangled(symbol).unwrap_or_else(|| Self { name: symbol.into(), parameters: None })
    }

    fn demangled(symbol: &str) -> Option<Self> {
        let symbol = Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?;
        let text = |options: DemangleOptions| {
            Some(
                symbol
                    .demangle(&options.no_return_type())
                    .ok()?
                    .replace("(anonymous namespace)::", ""),
            )
        };
        let (whole, name) =
            (text(DemangleOptions::new())?, text(DemangleOptions::new().no_params())?);
        let parameters = whole.strip_prefix(&name).filter(|rest| rest.starts_with('('));
        Some(Self { parameters: parameters.map(String::from), name })
    }

    /// How much a user's spelling leaves out, if it fits: nothing but the parameters, a template's
    /// arguments, the namespace, or both of those.
    pub(crate) fn distance_to(&self, spelling: &str) -> Option<usize> {
        let compact = |text: &str| String::from_iter(text.split_whitespace());
        let spelling = compact(spelling.trim().trim_start_matches("::"));
        let (whole, name) = (compact(&self.to_string()), compact(&self.name));
        let template = name.split('<').next().unwrap_or_default();
        let inner = format!("::{spelling}");
        let fits = [
            whole == spelling || name == spelling,
            template == spelling,
            name.ends_with(&inner),
            template.ends_with(&inner),
        ];
        fits.iter().position(|&fits| fits)
    }
}

impl fmt::Display for CppName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.parameters.as_deref().unwrap_or_default())
    }
}
