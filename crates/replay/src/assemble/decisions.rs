//! What the assembler did to one kernel or device function, and the comment that carries it in PTX.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::places::{PlaceName, Rule};
use super::products::Repeat;
use crate::error::{Error, Result};
use crate::read::syntax::Module;

/// What the comment starts with.
pub(crate) const DECISIONS_MARK: &str = "// mufu-decisions ";
/// The version of the comment that this crate writes, and the latest that it reads.
const VERSION: u32 = 1;

/// The run of NVIDIA's assembler whose machine code was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembler {
    /// Such as `13.0.88`.
    pub version: String,
    /// Such as `sm_90`.
    pub target: String,
    /// The user's options, with spaces between them.
    pub options: String,
}

/// An instruction on floats, by its line and the number of those before it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Site {
    pub line: u32,
    pub index: u32,
}

/// The products that an instruction has taken in, if any, and which of its operands they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Rewrite {
    pub side: usize,
    pub products: Vec<Site>,
}

/// Every instruction that has no rewrite runs as it is written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decisions {
    pub(super) rewrites: BTreeMap<(Site, Rule), Rewrite>,
    pub(super) repeats: Vec<Repeat<Site>>,
    pub(super) open: BTreeSet<PlaceName>,
}

/// What a module's comments say of one of its functions.
pub(crate) enum Stored {
    Nothing,
    /// The code has changed since its decisions were read.
    Stale,
    Decided(Assembler, Decisions),
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            0 => write!(f, "{}", self.line),
            index => write!(f, "{}.{index}", self.line),
        }
    }
}

/// A text on one line of ASCII, which is all that the assembler takes in a comment.
fn on_one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_graphic() { c } else { ' ' }).collect()
}

impl Decisions {
    /// The comment, without the end of its line.
    pub fn comment(&self, module: &Module, function: &str, assembler: &Assembler) -> String {
        let rewrite = |((site, rule), Rewrite { side, products }): (&(Site, Rule), &Rewrite)| {
            let products: Vec<_> = products.iter().map(Site::to_string).collect();
            let taken_in = if products.is_empty() {
                String::new()
            } else {
                format!(":{side}:{}", products.join("+"))
            };
            format!("{rule}@{site}{taken_in}")
        };
        let rewrites = Vec::from_iter(self.rewrites.iter().map(rewrite)).join(",");
        let repeat = |Repeat { values, plain_readers }: &Repeat<Site>| {
            let readers = plain_readers.iter().map(|(line, value)| format!("{line}<{value}"));
            format!(
                "{}:{}",
                Vec::from_iter(values.iter().map(Site::to_string)).join("+"),
                Vec::from_iter(readers).join("+")
            )
        };
        let repeats: String =
            self.repeats.iter().map(|each| format!("repeat={} ", repeat(each))).collect();
        let open = Vec::from_iter(self.open.iter().map(PlaceName::to_string)).join(",");
        let word = |text| on_one_line(text).replace(' ', "_");
        format!(
            "{DECISIONS_MARK}version={VERSION} of={function} code={:016x} start={} rewrites={rewrites} {repeats}\
             open={open} assembler={} target={} options={}",
            module.digest,
            module.first_line,
            word(&assembler.version),
            word(&assembler.target),
            on_one_line(&assembler.options),
        )
    }

    /// Those in the last of a module's comments that is about this function, as the module now has it.
    pub fn stored(module: &Module, function: &str) -> Result<Stored> {
        let (ptx, mut stored) = (module.text, Stored::Nothing);
        for (at, _) in ptx.rmatch_indices(DECISIONS_MARK) {
            let comment =
                ptx[at + DECISIONS_MARK.len()..].split(['\n', '\r']).next().unwrap_or_default();
            let damaged = || {
                Error::invalid(format!(
                    "the comment that starts with `{}` is damaged; delete it",
                    DECISIONS_MARK.trim_end()
                ))
            };
            // The options come last, so a comment that has them was not cut off in a list.
            let (fields, options) = comment.split_once(" options=").unwrap_or((comment, ""));
            let field = |name: &str| {
                let mut words = fields.split_whitespace();
                words
                    .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
                    .ok_or_else(damaged)
            };
            match field("version")?.parse().map_err(|_| damaged())? {
                VERSION if fields != comment => (),
                ..=VERSION => return Err(damaged()),
                version => {
                    return Err(Error::invalid(format!(
                        "the assembler's decisions have version {version}; a newer mufu can read them"
                    )));
                }
            }
            if field("of")? != function {
                continue;
            }
            if u64::from_str_radix(field("code")?, 16) != Ok(module.digest) {
                stored = Stored::Stale;
                continue;
            }
            // Comments may have been added above the code, or taken away.
            let shift =
                module.first_line.wrapping_sub(field("start")?.parse().map_err(|_| damaged())?);
            let repeats = Vec::from_iter(
                fields.split_whitespace().filter_map(|word| word.strip_prefix("repeat=")),
            );
            let decisions = Self::parse(field("rewrites")?, field("open")?, &repeats, shift)
                .ok_or_else(damaged)?;
            let (version, target) = (field("assembler")?.into(), field("target")?.into());
            return Ok(Stored::Decided(
                Assembler { version, target, options: options.trim().into() },
                decisions,
            ));
        }
        Ok(stored)
    }

    fn parse(rewrites: &str, open: &str, repeats: &[&str], shift: u32) -> Option<Self> {
        let site = |text: &str| {
            let (line, index) = text.split_once('.').unwrap_or((text, "0"));
            Some(Site {
                line: line.parse::<u32>().ok()?.wrapping_add(shift),
                index: index.parse().ok()?,
            })
        };
        let named = |text: &str| {
            let (rule, own) = text.split_once('@')?;
            Some((site(own)?, Rule::named(rule)?))
        };
        let rewrite = |text: &str| match Vec::from_iter(text.split(':'))[..] {
            [name] => Some((named(name)?, Rewrite::default())),
            [name, side @ ("0" | "1"), products] => {
                let products = products.split('+').map(site).collect::<Option<_>>()?;
                Some((named(name)?, Rewrite { side: usize::from(side == "1"), products }))
            }
            _ => None,
        };
        let reader = |text: &str| {
            text.split_once('<').and_then(|(line, value)| Some((site(line)?.line, site(value)?)))
        };
        let repeat = |text: &str| {
            let (values, readers) = text.split_once(':')?;
            Some(Repeat {
                values: values.split('+').map(site).collect::<Option<_>>()?,
                plain_readers: readers.split_terminator('+').map(reader).collect::<Option<_>>()?,
            })
        };
        let place = |text| named(text).map(|(site, rule)| PlaceName { line: site.line, rule });
        Some(Self {
            rewrites: rewrites.split_terminator(',').map(rewrite).collect::<Option<_>>()?,
            repeats: repeats.iter().copied().map(repeat).collect::<Option<_>>()?,
            open: open.split_terminator(',').map(place).collect::<Option<_>>()?,
        })
    }
}
