//! What a launch tells besides its buffers.

use crate::hazard::Hazard;
use crate::launch::Note;

/// What a launch has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Each kind is given once.
    pub notes: Vec<Note>,
    /// The first of each kind at each pair of lines, in the order in which they were found.
    pub hazards: Vec<Hazard>,
}
