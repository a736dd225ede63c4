//! Comparing a user's results with the model, and looking for what else could have made them.

use anyhow::Result;
use mufu::{Format, Simulator};
use mufu_files::array::{CHUNK, Layout, Reader};
use mufu_numbers::{FormatExt, Outcome};
use mufu_sweep::{Batch, Differences, Evaluator, Model, Progress};
use serde::Serialize;

use crate::options::Op;

#[derive(Serialize)]
pub struct Finding {
    pub operation: &'static str,
    pub checked_on_a_card: bool,
    /// The number of inputs compared.
    pub count: u64,
    pub differences: Differences,
    /// Other operations with the same meaning that give every observed result.
    pub matches: Vec<&'static str>,
    /// Every observed result is correctly rounded, and some differ from the model's.
    pub correctly_rounded: bool,
    /// Set if nothing else matches, and printing with fewer digits accounts for every difference.
    pub digits_needed: Option<u32>,
    /// Every difference is the model's bits, printed as a decimal integer and read as a value.
    pub decimal_bits: bool,
    /// The command that explains the first difference.
    pub explain: Option<String>,
}

/// `readers` are the operands, then the observed results.
pub fn compare(
    simulator: Simulator,
    op: Op,
    readers: &mut [Reader],
    layout: &Layout,
    progress: Progress,
) -> Result<Finding> {
    let is_rival = |other: &Op| {
        (other.meanings, other.format) == (op.meanings, op.format) && !other.same_results_as(op)
    };
    let mut rivals: Vec<_> = mufu::operations().filter(is_rival).collect();
    let (mut differences, mut lost_in_print) = (Differences::default(), true);
    let (mut correctly_rounded, mut decimal_bits) = (true, true);

    for start in (0..layout.elements()).step_by(CHUNK) {
        let columns = readers.iter_mut().map(Reader::next_chunk).collect::<Result<Vec<_>>>()?;
        let chunk = Chunk { op, start, columns, readers };
        let mut batch = chunk.batch();

        Model { simulator, op }.evaluate(&mut batch)?;
        for row in (0..batch.rows()).filter(|&row| !chunk.agrees(row, |r| batch.results[r][row])) {
            let model: Vec<_> =
                batch.results.iter().map(|words| op.format.element(words[row])).collect();
            let observed: Vec<_> =
                (0..model.len()).map(|r| chunk.observed(row, r, model[r])).collect();
            differences.add(
                op,
                layout.c_index(start + row as u64),
                &chunk.operands(row),
                &model,
                &observed,
            );
            let as_value = |bits: u64| op.format.float().round(bits as f64);
            decimal_bits &= model.iter().map(|&bits| as_value(bits)).eq(observed);
            lost_in_print = lost_in_print && chunk.lost_in_print(simulator, row);
        }
        for rival in std::mem::take(&mut rivals) {
            Model { simulator, op: rival }.evaluate(&mut batch)?;
            if (0..batch.rows()).all(|row| chunk.agrees(row, |r| batch.results[r][row])) {
                rivals.push(rival);
            }
        }
        correctly_rounded =
            correctly_rounded && (0..batch.rows()).all(|row| chunk.is_correctly_rounded(row));
        progress(batch.rows() as u64);
    }

    let differs = differences.count > 0;
    let unexplained = differs && rivals.is_empty();
    Ok(Finding {
        operation: op.name,
        checked_on_a_card: op.checked_on_a_card(),
        count: layout.elements(),
        matches: rivals.iter().filter(|_| differs).map(|rival| rival.name).collect(),
        correctly_rounded: differs && correctly_rounded,
        digits_needed: (unexplained && lost_in_print && !correctly_rounded)
            .then(|| digits_needed(op.format)),
        decimal_bits: differs && decimal_bits,
        explain: differences
            .first
            .first()
            .map(|case| format!("mufu explain {op} {}", case.operands_text())),
        differences,
    })
}

/// The significant decimal digits that carry any value of a format.
fn digits_needed(format: Format) -> u32 {
    (f64::from(format.float().fraction_bits + 1) * std::f64::consts::LOG10_2).ceil() as u32 + 1
}

/// The same rows of every file, as elements' bits.
struct Chunk<'a> {
    op: Op,
    start: u64,
    columns: Vec<Vec<u64>>,
    readers: &'a [Reader],
}

impl Chunk<'_> {
    fn batch(&self) -> Batch {
        let mut batch = Batch::new(self.op, self.columns[0].len());
        for (words, column) in batch.operands.iter_mut().zip(&self.columns) {
            *words = column.iter().map(|&bits| self.op.format.word(bits)).collect();
        }
        batch
    }

    fn operands(&self, row: usize) -> Vec<u64> {
        self.columns[..self.op.operands.len()].iter().map(|column| column[row]).collect()
    }

    fn is_nan(&self, bits: u64) -> bool {
        let format = self.op.format;
        (0..format.lanes()).all(|lane| format.float().is_nan(format.lane(bits, lane)))
    }

    /// An observed result. The word `nan` is read as `expected`, if that is a NaN.
    fn observed(&self, row: usize, result: usize, expected: u64) -> u64 {
        let file = self.op.operands.len() + result;
        let bits = self.columns[file][row];
        let open =
            || self.is_nan(expected) && self.readers[file].is_any_nan(self.start + row as u64);
        if bits != expected && open() { expected } else { bits }
    }

    fn agrees(&self, row: usize, word: impl Fn(usize) -> u32) -> bool {
        (0..self.op.results.len()).all(|result| {
            let expected = self.op.format.element(word(result));
            self.observed(row, result, expected) == expected
        })
    }

    fn is_correctly_rounded(&self, row: usize) -> bool {
        let (format, operands) = (self.op.format, self.operands(row));
        self.op.meanings.iter().zip(&self.columns[operands.len()..]).all(|(&meaning, column)| {
            let expected = Outcome::correctly_rounded(format, meaning, &operands);
            column[row] == expected || self.is_nan(column[row]) && self.is_nan(expected)
        })
    }

    /// Whether the observed results lie among those that the model gives for operands that print
    /// the same, give or take their own printing.
    fn lost_in_print(&self, simulator: Simulator, row: usize) -> bool {
        let (op, format, float) = (self.op, self.op.format, self.op.format.float());
        if format.lanes() > 1 {
            return false;
        }
        let value = |file: usize| float.value(self.columns[file][row]);
        let slack = |file: usize| {
            let printing = self.readers[file].printing;
            printing.map_or(0.0, |printing| printing.slack(value(file), digits_needed(format)))
        };
        let count = op.operands.len();
        let corner = |corner: usize| {
            let nudge = |i: usize| [-1.0, 0.0, 1.0][corner / 3_usize.pow(i as u32) % 3] * slack(i);
            let operands: Vec<_> = (0..count).map(|i| float.round(value(i) + nudge(i))).collect();
            simulator.evaluate(op, format.words(&operands))
        };
        let corners: Vec<_> = (0..3_usize.pow(count as u32)).map(corner).collect();
        (0..op.results.len()).all(|result| {
            let file = count + result;
            let values = corners.iter().map(|words| float.value(format.element(words[result])));
            let (low, high) = values.fold((f64::NAN, f64::NAN), |(a, b), y| (a.min(y), b.max(y)));
            // Between the corners the model is monotonic only to within a few ulps.
            let ulps = if low < high {
                4.0
            } else if slack(file) > 0.0 {
                0.5
            } else {
                0.0
            };
            let margin = slack(file) + ulps * float.ulp(value(file));
            let blurred = low < high || margin > 0.0 || count + 1 < self.columns.len();
            blurred && (low - margin..=high + margin).contains(&value(file))
        })
    }
}
