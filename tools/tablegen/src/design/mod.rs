//! Units for hardware designers: any function, any widths, scored on the integer datapath.

pub mod circuit;
mod constrained;
mod output;
mod request;
mod row_search;
mod score;
mod search;
mod smallest;
mod table;
mod unit;

use anyhow::{Context, Result};
use circuit::Circuit;
use mufu::rom::Table;
pub use output::{Output, Rounding};
pub use request::{Request, built_in};
pub use score::Score;
pub use search::Demands;
pub use smallest::{Smallest, smallest};
pub use table::TableDesign;
pub use unit::{Alignment, Unit};

use crate::versioned::{VERSION, Versioned};

/// What a design's file holds.
#[derive(Clone, Debug)]
pub enum Design {
    /// Version 1.
    Table(TableDesign),
    /// Version 2.
    Circuit(Circuit),
}

impl Design {
    /// One of the silicon's own tables.
    pub fn silicon(table: Table) -> Result<Self> {
        TableDesign::silicon(table).map(Self::Table)
    }

    pub fn from_json(json: &str) -> Result<Self> {
        let file = serde_json::from_str::<Versioned>(json).context("not a design")?;
        match file.check_up_to(circuit::VERSION)? {
            VERSION => TableDesign::from_json(json).map(Self::Table),
            _ => Circuit::from_json(json).map(Self::Circuit),
        }
    }
}
