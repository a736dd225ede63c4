//! What one launch gave, as text and as JSON.

use anyhow::Result;
use mufu_analysis::BufferComparison;
use mufu_files::say;
use mufu_function::Origin;
use mufu_numbers::grouped;
use mufu_replay::CppName;
use serde::Serialize;

#[derive(Serialize)]
pub struct Outcome {
    pub file: String,
    pub entry: String,
    /// Whether its target and its instructions were compared with a real card.
    pub checked_on_a_card: bool,
    #[serde(flatten)]
    pub origin: Origin,
    /// What the kernel printed.
    pub printed: String,
    pub notes: Vec<String>,
    /// `None` if there are no recorded results.
    pub equal: Option<bool>,
    pub buffers: Vec<BufferComparison>,
    /// The files that were written.
    pub outputs: Vec<String>,
}

impl Outcome {
    pub fn print(&self) -> Result<()> {
        let Self { file, entry, origin, .. } = self;
        let count = |each: fn(&BufferComparison) -> u64| self.buffers.iter().map(each).sum::<u64>();
        let (elements, differing) =
            (grouped(count(|x| x.elements)), grouped(count(|x| x.differences.count)));
        let verdict = match (self.equal, count(|x| x.other_nans)) {
            (None, _) => "ran".into(),
            (Some(true), 0) => format!("all {elements} elements equal, byte for byte"),
            (Some(true), nans) => format!(
                "all {elements} elements equal, but for the bits of {} NaN(s)",
                grouped(nans)
            ),
            (Some(false), _) => format!("{differing} of {elements} elements differ"),
        };
        self.printed.lines().try_for_each(|line| say!("{line}"))?;
        let caveat = (!self.checked_on_a_card).then(|| "not checked on a card".into());
        let remarks = Vec::from_iter(origin.compiler_text().into_iter().chain(caveat)).join("; ");
        let made_by = if remarks.is_empty() { remarks } else { format!(" ({remarks})") };
        say!("{file}: {}{made_by}: {verdict}", CppName::of(entry).name)?;
        for buffer in self.buffers.iter().filter(|buffer| buffer.differences.count > 0) {
            let BufferComparison { buffer: index, ty, elements, differences, .. } = buffer;
            let (count, spread) = (grouped(differences.count), differences.spread_text());
            say!(
                "  buffer {index} ({ty}): {count} of {} differ; ulps from the model: {spread}",
                grouped(*elements)
            )?;
            for case in &differences.first {
                say!("    [{}] is {}, the model gives {}", case.index, case.observed, case.model)?;
            }
            say!(
                "    To see how the first is computed, add --explain {index}:{}",
                differences.first[0].index
            )?;
        }
        say!("  {}", origin.assembler)?;
        self.notes.iter().try_for_each(|note| say!("  Note: {note}"))?;
        Ok(self.outputs.iter().try_for_each(|path| say!("  Wrote {path}"))?)
    }
}
