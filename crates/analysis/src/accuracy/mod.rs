//! Errors against the true functions, over every input. `docs/accuracy.md` defines each measure.

mod audit;
mod bounds;
mod dense;
mod domain;
mod interval;
mod library_bounds;
mod measurement;
mod stats;
mod subject;
mod summary;
mod survey;
mod trust;

pub use audit::{Audit, Reading, Verdict, audit};
pub use bounds::{Bound, Kind};
pub use domain::Domain;
pub use interval::Interval;
pub use library_bounds::LIBRARY;
pub use measurement::Measurement;
pub use stats::{Metric, Stats};
pub use subject::{Subject, references};
pub use summary::{Region, Summary, Worst};
pub use survey::{Piece, Survey};
pub use trust::{Trust, trust};
