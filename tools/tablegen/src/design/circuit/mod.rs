//! Units of the least area. Where a [`TableDesign`](super::TableDesign) is for the silicon's
//! kind of interpolator, a circuit has whatever datapath its function needs least of.

mod datapath;
mod float_truth;
mod ports;
mod reduction;
mod score;
mod search;
mod summary;
mod wiring;

use anyhow::{Context, Result, ensure};
use datapath::{Coefficient, Datapath, Multiplier, Row, Squarer};
pub use ports::{FixedInput, FloatType, Ports};
use reduction::{Fold, Line, Reduction, Symmetry};
pub use score::{FloatScore, Scored};
pub use search::{Found, Target, Wish, least_area};
use serde::{Deserialize, Serialize};
pub use wiring::LATENCY;

use crate::design::unit::validate_name;
use crate::expression::Expression;
use crate::netlist::{Area, Netlist};

/// The version of a design's file that holds a circuit.
pub(crate) const VERSION: u32 = 2;
/// So many rows still fit the limit on a design's file.
const MAX_ROWS: usize = 1 << 15;

/// One that was loaded or searched for is valid: its rows serve every key, and fit their fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Circuit {
    version: u32,
    #[serde(flatten)]
    pub unit: Unit,
    rows: Vec<Row>,
}

/// All of a circuit but its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// An identifier, for the exported files and what they declare.
    pub name: String,
    pub function: Expression,
    #[serde(flatten)]
    pub ports: Ports,
    reduction: Reduction,
    datapath: Datapath,
}

impl Circuit {
    fn new(unit: Unit, rows: Vec<Row>) -> Result<Self> {
        Self { version: VERSION, unit, rows }.validated()
    }

    /// For a file whose version was checked.
    pub(crate) fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str::<Self>(json).context("not a design")?.validated()
    }

    pub fn to_json(&self) -> Result<String> {
        // A row takes one line, where `to_string_pretty` would give it ten.
        let head =
            serde_json::to_string_pretty(&Self { rows: vec![], unit: self.unit.clone(), ..*self })?;
        let rows = self.rows.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        Ok(head.replace("\"rows\": []", &format!("\"rows\": [\n    {}\n  ]", rows.join(",\n    ")))
            + "\n")
    }

    pub fn degree(&self) -> u32 {
        self.unit.datapath.degree()
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn area(&self) -> Area {
        self.netlist().area(LATENCY)
    }

    pub(crate) fn netlist(&self) -> Netlist {
        let Unit { ports, reduction, datapath, .. } = &self.unit;
        wiring::wire(ports, reduction, datapath, &self.rows)
    }

    /// The bits of the inputs at both ends of each row, on both sides of a fold.
    pub(crate) fn inputs_at_row_ends(&self) -> Vec<u32> {
        let Unit { ports, reduction, .. } = &self.unit;
        let keys = self.netlist().table.rows.into_iter().flat_map(|row| [row.first, row.last()]);
        let positions = keys
            .flat_map(|key| [false, true].map(|mirrored| reduction.position(ports, key, mirrored)));
        let word = |position: u32| match ports {
            Ports::Fixed { input, .. } => input.word(position << reduction.ignored_bits),
            Ports::Float { .. } => position,
        };
        positions.flatten().map(word).collect()
    }

    fn validated(self) -> Result<Self> {
        let Unit { name, ports, reduction, datapath, .. } = &self.unit;
        validate_name(name)?;
        ports.validate()?;
        reduction.validate(ports)?;
        let (key_bits, value_bits) = (reduction.key_bits(ports), reduction.value_bits(ports));
        datapath.validate(key_bits, value_bits)?;

        ensure!(self.rows.len() <= MAX_ROWS, "there may be at most {MAX_ROWS} rows");
        let [.., c1_bits, _, c2_bits] = datapath.field_bits(value_bits);
        let mut keys = 0_u64;
        for (index, row) in self.rows.iter().enumerate() {
            ensure!(
                row.width <= key_bits && keys.is_multiple_of(1 << row.width),
                "row {index} does not start at a multiple of its width"
            );
            ensure!(
                row.stretch <= datapath.greatest_stretch
                    && row.c1.size >> c1_bits == 0
                    && row.c2.size >> c2_bits == 0,
                "row {index} is too wide for its fields"
            );
            keys += 1 << row.width;
        }
        ensure!(keys == 1 << key_bits, "the rows serve {keys} keys, but there are 2^{key_bits}");
        Ok(self)
    }
}
