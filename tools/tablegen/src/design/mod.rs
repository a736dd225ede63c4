//! Units for hardware designers. Whichever search has found one, a design is judged and exported as its netlist.

pub mod circuit;
mod demands;
mod inputs;
mod output;
mod score;
pub mod table;

use anyhow::{Context, Result};
use circuit::Circuit;
pub use demands::Demands;
use mufu::rom::Table;
pub use output::{Output, Rounding};
pub use score::Score;
use table::TableDesign;

use crate::expression::Expression;
pub use crate::netlist::Area;
use crate::netlist::Netlist;
use crate::versioned::{VERSION, Versioned};

/// What a design's file holds.
pub trait Design {
    /// An identifier, for the exported files and what they declare.
    fn name(&self) -> &str;

    fn netlist(&self) -> Netlist;

    /// What it computes, what its input and its result mean, and how it works: a line for each.
    fn description(&self) -> Vec<String>;

    /// The bits of the inputs that a test bench tries.
    fn test_inputs(&self) -> Vec<u32>;

    fn to_json(&self) -> Result<String>;

    /// Its coefficients.
    fn to_csv(&self) -> String;
}

pub fn from_json(json: &str) -> Result<Box<dyn Design>> {
    let file = serde_json::from_str::<Versioned>(json).context("not a design")?;
    Ok(match file.check_up_to(circuit::LATEST_VERSION)? {
        VERSION => Box::new(TableDesign::from_json(json)?),
        _ => Box::new(Circuit::from_json(json)?),
    })
}

/// The expression and the usual interval of a silicon table's function, or of an activation.
pub fn built_in(name: &str) -> Result<Option<(Expression, f64, f64)>> {
    let name = name.to_ascii_lowercase();
    if ["sigmoid", "gelu", "silu", "tanh"].contains(&name.as_str()) {
        return Ok(Some((format!("{name}(x)").try_into()?, -8.0, 8.0)));
    }
    let unit = Table::named(&name).map(table::Unit::silicon).transpose()?;
    Ok(unit.map(|unit| (unit.function, unit.spans[0].from, unit.spans[0].to)))
}
