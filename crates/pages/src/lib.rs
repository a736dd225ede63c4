//! Plots and pages for the reports: SVG, Markdown that reads well on a code host, and the same as
//! HTML that opens offline.

mod axis;
mod chart;
mod draw;
mod page;
mod provenance;

pub use axis::Axis;
pub use chart::{Chart, Mark, Series};
pub use page::{Page, code, text};
pub use provenance::Provenance;
