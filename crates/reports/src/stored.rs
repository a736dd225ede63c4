//! A report's `figures.json`, written and read back.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use mufu_pages::Provenance;
use serde::Serialize;
use serde_json::Value;

const FILE: &str = "figures.json";
/// The version of every report's figures.
pub(crate) const VERSION: u32 = 1;
const LIMIT_MB: u64 = 16;

pub(crate) fn write(folder: &Path, figures: &impl Serialize) -> Result<()> {
    mufu_files::write(&folder.join(FILE), serde_json::to_string_pretty(figures)? + "\n")
}

/// The figures in a report's folder, if it has any.
pub(crate) fn read_folder(folder: &Path) -> Result<Option<Value>> {
    let path = folder.join(FILE);
    path.exists().then(|| read(&path)).transpose()
}

fn read(path: &Path) -> Result<Value> {
    let unfit =
        || format!("{} does not hold a report's figures of version {VERSION}", path.display());
    let figures: Value =
        serde_json::from_str(&mufu_files::read_text(path, LIMIT_MB)?).with_context(unfit)?;
    ensure!(figures["version"] == VERSION, unfit());
    Ok(figures)
}

/// The figures of a run on a card, from which its pages can be drawn again without one.
pub struct CardFigures {
    pub(crate) figures: Value,
}

impl CardFigures {
    pub fn read(path: &Path) -> Result<Self> {
        let figures = read(path)?;
        ensure!(
            figures["made_by"]["card"].is_string(),
            "{} was made without a card",
            path.display()
        );
        Ok(Self { figures })
    }

    /// The same command, naming the card and the run that these figures come from.
    pub fn credited(&self, provenance: Provenance) -> Provenance {
        let text = |key: &str| self.figures["made_by"][key].as_str().map(String::from);
        Provenance {
            card: text("card"),
            card_run: text("card_run").or(text("command")),
            ..provenance
        }
    }
}
