//! What a study is asked to measure.

use mufu::Simulator;
use mufu_card::Card;
use serde::Serialize;

/// Which recipe is fastest within `max_error`, for |x| ≤ `range`?
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Question {
    pub max_error: f64,
    pub range: f64,
}

/// What to measure.
pub struct Study<'a> {
    pub simulator: Simulator<'a>,
    pub card: Option<&'a Card>,
    pub question: Question,
    /// The errors are measured on every this-many-th input.
    pub stride: u32,
    /// The numbers of phases to stream.
    pub sizes: &'a [u64],
}
