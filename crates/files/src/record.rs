//! The digests that a card gave, as a file.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use mufu_numbers::{Digests, InputBlocks};
use serde::{Deserialize, Serialize};

/// The version of the format that this program writes, and the latest that it reads.
const VERSION: u32 = 1;

/// A card, and the software that drove it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CardInfo {
    #[serde(rename = "card")]
    pub name: String,
    #[serde(default)]
    pub compute_capability: String,
    #[serde(default)]
    pub driver: String,
    #[serde(default)]
    pub compiler: String,
}

/// One card's digests of some operations, over one run of blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub card: CardInfo,
    pub blocks: InputBlocks,
    digests: BTreeMap<String, Digests>,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: Option<u32>,
    #[serde(flatten)]
    card: CardInfo,
    #[serde(default)]
    blocks: InputBlocks,
    digests: BTreeMap<String, Vec<String>>,
}

impl Record {
    pub fn new(card: CardInfo, blocks: InputBlocks) -> Self {
        Self { card, blocks, digests: BTreeMap::new() }
    }

    /// The record that is built into the program.
    pub fn embedded() -> Result<Self> {
        Self::from_json(mufu::tables::DIGESTS_JSON)
    }

    /// The built-in record, with the digests of CUDA's library too. Those depend on the compiler,
    /// so their description of the card is the one that is kept.
    pub fn embedded_with_library() -> Result<Self> {
        let mut record = Self::from_json(include_str!("../records/library.json"))?;
        record.digests.extend(Self::embedded()?.digests);
        Ok(record)
    }

    /// Reads a record. Operations that this program does not know are kept, and never compared.
    pub fn from_json(json: &str) -> Result<Self> {
        let Versioned { version } = serde_json::from_str(json).context("not a digest record")?;
        let version = version.unwrap_or(VERSION);
        ensure!(version <= VERSION, "the record has version {version}; a newer mufu can read it");
        let Stored { card, blocks, digests, .. } =
            serde_json::from_str(json).context("not a digest record")?;
        let mut record = Self::new(card, blocks);
        for (name, words) in digests {
            let parse = |word: &String| {
                let digits =
                    Some(word.trim_start_matches("0x")).filter(|digits| digits.len() == 16);
                let digest = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
                digest.with_context(|| format!("{name}: `{word}` is not a digest of 16 hex digits"))
            };
            let digests = words.iter().map(parse).collect::<Result<Digests>>()?;
            let op = mufu::find(&name).ok();
            let wanted = op.map_or(digests.len(), |op| op.results.len() * blocks.count());
            ensure!(digests.len() == wanted, "{name} has {} digests, not {wanted}", digests.len());
            let earlier = record.digests.insert(op.map_or(&*name, |op| op.name).into(), digests);
            ensure!(earlier.is_none(), "{name} is recorded twice, under two names");
        }
        Ok(record)
    }

    pub fn to_json(&self) -> Result<String> {
        let words = |digests: &Digests| digests.iter().map(|d| format!("{d:016x}")).collect();
        let stored = Stored {
            version: Some(VERSION),
            card: self.card.clone(),
            blocks: self.blocks,
            digests: self.digests.iter().map(|(name, all)| (name.clone(), words(all))).collect(),
        };
        Ok(serde_json::to_string(&stored)? + "\n")
    }

    /// The names in the record that are not in the catalog.
    pub fn unknown_names(&self) -> Vec<String> {
        self.digests.keys().filter(|name| mufu::find(name).is_err()).cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.digests.is_empty()
    }

    pub fn insert(&mut self, name: &str, digests: Digests) {
        self.digests.insert(name.into(), digests);
    }

    /// The digests of the function with this name in these blocks, if the record has them all.
    pub fn digests(&self, name: &str, blocks: InputBlocks) -> Option<Digests> {
        let is_whole =
            |all: &&Digests| !all.is_empty() && all.len().is_multiple_of(self.blocks.count());
        let all =
            self.digests.get(name).filter(is_whole).filter(|_| self.blocks.contains(blocks))?;
        let skip = (blocks.range().start - self.blocks.range().start) as usize;
        let results = all.chunks(self.blocks.count());
        Some(results.flat_map(|result| &result[skip..][..blocks.count()]).copied().collect())
    }
}

impl fmt::Display for CardInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        [
            ("compute capability ", &self.compute_capability),
            ("driver ", &self.driver),
            ("", &self.compiler),
        ]
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .try_for_each(|(label, value)| write!(f, ", {label}{value}"))
    }
}
