//! Errors against the true functions, over every input. `docs/accuracy.md` defines each measure.

mod audit;
mod bounds;
mod domain;
mod stats;
mod subject;
mod summary;
mod survey;
mod trust;

pub use audit::{Audit, Reading, Verdict, audit};
pub use bounds::{BOUNDS, Bound, Kind};
pub use domain::{Domain, Interval};
pub use stats::{Metric, Stats};
pub use subject::Subject;
pub use summary::{Region, Summary, Worst};
pub use survey::{Piece, Survey};
pub use trust::{Trust, trust};
