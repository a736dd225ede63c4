//! What `.file` and `.loc` say.

use std::collections::{BTreeMap, HashMap};

/// The number of a file, a line there, and a column.
pub(super) type Location = [u64; 3];

#[derive(Clone, Default)]
pub(crate) struct SourceLines {
    /// Each file's name, by its number.
    pub(super) files: BTreeMap<u64, String>,
    /// By the line of PTX from which they hold: a location, and its outermost caller.
    starts: BTreeMap<u32, (Location, Location)>,
    /// The outermost caller of each location's latest copy. That is the last one in a file, if the
    /// calls go on in another.
    callers: HashMap<Location, Location>,
}

impl SourceLines {
    pub(super) fn add(&mut self, ptx_line: u32, own: Location, inlined_at: Option<Location>) {
        let caller = inlined_at.map(|call| *self.callers.get(&call).unwrap_or(&call));
        let caller = caller.filter(|caller| caller[0] != own[0]).unwrap_or(own);
        self.callers.insert(own, caller);
        self.starts.insert(ptx_line, (own, caller));
    }

    pub fn of(&self, ptx_line: u32) -> Option<(&str, u32)> {
        self.named(self.starts.range(..=ptx_line).next_back()?.1.0)
    }

    /// Such as `scan.cu:12`, or `warp.cuh:80 from scan.cu:12` in a function of another file.
    pub fn in_words(&self, ptx_line: u32) -> Option<String> {
        let (_, &(own, caller)) = self.starts.range(..=ptx_line).next_back()?;
        let short = |location| {
            let (path, line) = self.named(location)?;
            Some(format!("{}:{line}", path.rsplit(['/', '\\']).next()?))
        };
        match short(caller).filter(|_| caller != own) {
            Some(caller) => Some(format!("{} from {caller}", short(own)?)),
            None => short(own),
        }
    }

    fn named(&self, [file, line, _]: Location) -> Option<(&str, u32)> {
        Some((self.files.get(&file)?, u32::try_from(line).ok().filter(|&line| line > 0)?))
    }
}
