//! What the report measured for one result of one function.

use mufu_analysis::accuracy::{Audit, Region, Summary};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Figures {
    /// The page's file, without its extension.
    pub page: String,
    pub title: String,
    /// On the range where the function is most used.
    pub usual: Summary,
    /// On all that was swept.
    pub whole: Summary,
    pub bounds: Vec<Audit>,
    /// Those that only the newer CUDA Programming Guide gives.
    pub newer_bounds: Vec<Audit>,
    /// Where the card and the model differ; `None` without a card.
    pub card_differs: Option<Region>,
}

impl Figures {
    pub fn audits(&self) -> impl Iterator<Item = (&String, &Audit)> {
        self.bounds.iter().chain(&self.newer_bounds).map(|audit| (&self.page, audit))
    }
}
