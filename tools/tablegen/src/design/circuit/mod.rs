//! Units of the least area. Where a [`TableDesign`](super::table::TableDesign) is for the silicon's
//! kind of interpolator, a circuit has whatever datapath its function needs least of.

mod datapath;
mod float;
mod folding;
mod frame;
mod ports;
mod range;
mod search;
mod summary;
mod wiring;

use anyhow::{Context, Result, ensure};
use datapath::{Coefficient, Datapath, Multiplier, Row, Squarer};
pub use float::{FloatPorts, FloatScore, FloatType};
use float::{FloatTruth, Tolerance};
use folding::{Fold, Folding, Line, Symmetry};
pub use frame::Frame;
pub use ports::{FixedInput, Ports};
use range::RangeReduction;
pub use search::{Found, Scored, Target, Wish, least_area};
use serde::{Deserialize, Serialize};

use super::Design;
use super::demands::validate_name;
use super::inputs::random_inputs;
use crate::expression::Expression;
use crate::netlist::{self, Netlist};

/// A circuit's file has the first version that can hold it, which is 2 or this.
pub(crate) const LATEST_VERSION: u32 = 3;
/// A bench has every input, if they have no more bits than this.
const MOST_BITS_IN_A_BENCH: u32 = 16;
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
    pub frame: Frame,
    #[serde(rename = "reduction")]
    folding: Folding,
    datapath: Datapath,
}

impl Circuit {
    fn new(unit: Unit, rows: Vec<Row>) -> Result<Self> {
        let is_of_version_2 = match unit.frame.ports {
            Ports::Fixed { .. } => true,
            Ports::Float(floats) => floats.is_of_16_bits_alone() && unit.frame.range.is_none(),
        };
        Self { version: if is_of_version_2 { 2 } else { LATEST_VERSION }, unit, rows }.validated()
    }

    /// For a file whose version was checked.
    pub(crate) fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str::<Self>(json).context("not a design")?.validated()
    }

    pub fn degree(&self) -> u32 {
        self.unit.datapath.degree()
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Drops the cases of its range reduction that it does not need.
    fn prune(&mut self, truth: &FloatTruth, tolerance: Tolerance) -> Result<()> {
        let Unit { frame, folding, datapath, .. } = &mut self.unit;
        let ports = frame.ports;
        let wire = |range: &RangeReduction| {
            wiring::wire(
                &Frame { ports, range: Some(range.clone()) },
                folding,
                datapath,
                &self.rows,
            )
        };
        frame.range =
            frame.range.as_ref().map(|range| range.pruned(truth, tolerance, wire)).transpose()?;
        Ok(())
    }

    /// The bits of the inputs at both ends of each row, on both sides of a fold.
    fn inputs_at_row_ends(&self) -> Vec<u32> {
        let (Unit { frame, folding, .. }, core) = (&self.unit, self.unit.frame.core());
        let keys = self.netlist().table.rows.into_iter().flat_map(|row| [row.first, row.last()]);
        let positions = keys
            .flat_map(|key| [false, true].map(|mirrored| folding.position(&core, key, mirrored)));
        let word = |position: u32| match frame.ports {
            Ports::Fixed { input, .. } => input.word(position << folding.ignored_bits),
            Ports::Float(_) => position,
        };
        positions.flatten().map(word).collect()
    }

    fn validated(self) -> Result<Self> {
        let Unit { name, frame, folding, datapath, .. } = &self.unit;
        validate_name(name)?;
        frame.validate()?;
        let core = &frame.core();
        folding.validate(core)?;
        let (key_bits, value_bits) = (folding.key_bits(core), folding.value_bits(core));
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

impl Design for Circuit {
    fn name(&self) -> &str {
        &self.unit.name
    }

    fn netlist(&self) -> Netlist {
        let Unit { frame, folding, datapath, .. } = &self.unit;
        wiring::wire(frame, folding, datapath, &self.rows)
    }

    fn description(&self) -> Vec<String> {
        let summary = self.summary().into_iter().map(|line| format!("  {line}"));
        self.unit
            .ports_in_words()
            .into_iter()
            .chain(["The circuit:".into()])
            .chain(summary)
            .collect()
    }

    fn test_inputs(&self) -> Vec<u32> {
        let (Frame { ports, range }, bits) = (&self.unit.frame, self.unit.frame.ports.input_bits());
        if bits <= MOST_BITS_IN_A_BENCH {
            return (0..1 << bits).collect();
        }
        let mut inputs = range
            .as_ref()
            .map_or_else(|| self.inputs_at_row_ends(), |range| range.borders().collect());
        inputs.extend(random_inputs(1 << bits));
        if let Ports::Float(floats) = ports {
            // Both ends of every binade, and more where most functions do most: from 2^-16 to 2^16 in size.
            let (format, one) = (floats.input(), floats.input().round(1.0) as u32);
            let binade = 1_u32 << format.fraction_bits;
            let starts = (0..2 << format.exponent_bits).map(|field| field * binade);
            inputs.extend(starts.flat_map(|start| [start, start + 1, start + (binade - 1)]));
            let moderate =
                |random: u32| (one - 16 * binade + random / 2) | ((random % 2) << (bits - 1));
            inputs.extend(random_inputs((64 * binade).into()).map(moderate));
        }
        inputs
    }

    fn to_json(&self) -> Result<String> {
        // A row takes one line, where `to_string_pretty` would give it ten.
        let head =
            serde_json::to_string_pretty(&Self { rows: vec![], unit: self.unit.clone(), ..*self })?;
        let rows = self.rows.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        Ok(head.replace("\"rows\": []", &format!("\"rows\": [\n    {}\n  ]", rows.join(",\n    ")))
            + "\n")
    }

    fn to_csv(&self) -> String {
        let table = self.netlist().table;
        let names: String = table.field_names().iter().map(|name| format!(",{name}")).collect();
        let line = |(index, row): (usize, &netlist::Row)| {
            format!("{index},{},{}{}\n", row.first, row.last(), table.fields_in_words(row, ","))
        };
        format!("row,first_key,last_key{names}\n")
            + &table.rows.iter().enumerate().map(line).collect::<String>()
    }
}
