//! A circuit as a netlist. Its first stage reduces and folds the input and reads the ROM. Its second
//! multiplies, adds, and makes the result of the sum.

use super::datapath::FIELDS;
use super::frame::{Core, Frame};
use super::{Datapath, FloatPorts, Folding, Multiplier, Ports, Row, Squarer, Symmetry};
use crate::netlist::{self, Field, Netlist, Table, Word, ones};

/// The clock edges from an input to its result.
const LATENCY: u32 = 2;

/// Which of a row's fields the ROM holds. The others are the same in every row, and are wired.
pub(super) struct Layout {
    bits: [u32; 7],
    constants: [Option<u64>; 7],
}

impl Layout {
    pub fn new(bits: [u32; 7], rows: &[Row]) -> Self {
        let constants = std::array::from_fn(|i| {
            let mut values = rows.iter().map(|row| row.fields()[i] & ones(bits[i]));
            values.next().filter(|&first| values.all(|value| value == first))
        });
        Self { bits, constants }
    }

    fn stored(&self) -> impl Iterator<Item = usize> {
        (0..FIELDS.len()).filter(|&i| self.constants[i].is_none())
    }

    /// Whether a row has the fields that are wired.
    pub fn holds(&self, row: &Row) -> bool {
        let fields = row.fields();
        (0..FIELDS.len())
            .all(|i| self.constants[i].is_none_or(|wired| wired == fields[i] & ones(self.bits[i])))
    }

    pub fn word(&self, row: &Row) -> u128 {
        let fields = row.fields();
        let append = |word: u128, i: usize| {
            word << self.bits[i] | u128::from(fields[i] & ones(self.bits[i]))
        };
        self.stored().fold(0, append)
    }

    pub fn table(&self, rows: &[Row]) -> Table {
        let mut next = 0_u64;
        let row = |row: &Row| {
            let first = next as u32;
            next += 1 << row.width;
            netlist::Row { first, width: row.width, word: self.word(row) }
        };
        let fields = self
            .stored()
            .map(|i| Field { name: FIELDS[i], bits: self.bits[i], meaning: None })
            .collect();
        Table { fields, rows: rows.iter().map(row).collect() }
    }
}

pub(super) fn wire(frame: &Frame, folding: &Folding, datapath: &Datapath, rows: &[Row]) -> Netlist {
    let ((mut net, x), core) = (Netlist::new(frame.ports.input_bits(), LATENCY), &frame.core());
    let interpolator =
        |net: &mut Netlist, x: &Word| Wiring { net, core, folding, datapath }.result(x, rows);
    let result = match (frame.ports, &frame.range) {
        (Ports::Float(floats), Some(range)) => range.wire(&mut net, floats, &x, &interpolator),
        (Ports::Float(floats), None) => {
            let result = interpolator(&mut net, &x);
            let result = if floats.flush { flush(&mut net, floats, &result) } else { result };
            if core.passes_nans() { pass_nan(&mut net, floats, &x, &result) } else { result }
        }
        (Ports::Fixed { .. }, _) => interpolator(&mut net, &x),
    };
    net.part("result", "The result.");
    net.output = net.register("result_2", &result);
    net
}

fn flush(net: &mut Netlist, floats: FloatPorts, result: &Word) -> Word {
    let fraction_bits = floats.output().fraction_bits;
    net.part("flush", "A subnormal result becomes zero.");
    let upper = result.top(result.bits() - fraction_bits);
    let is_normal = net.any("is_normal", &upper.window(0, upper.bits() - 1));
    net.and("flushed", &result.window(0, fraction_bits), &is_normal.repeated(fraction_bits))
        .under(&upper)
}

fn pass_nan(net: &mut Netlist, floats: FloatPorts, x: &Word, result: &Word) -> Word {
    net.part("NaN", "A NaN gives a NaN. The ROM serves zeros, subnormals and infinities.");
    let is_nan = net.at_least("is_nan", &x.window(0, x.bits() - 1), floats.input().infinity() + 1);
    let is_nan = net.register("is_nan_1", &is_nan);
    net.select(
        "result",
        &is_nan,
        &Word::constant(floats.output().round(f64::NAN), result.bits()),
        result,
    )
}

/// The interpolator, with its fold.
struct Wiring<'a> {
    net: &'a mut Netlist,
    core: &'a Core,
    folding: &'a Folding,
    datapath: &'a Datapath,
}

impl Wiring<'_> {
    fn result(&mut self, x: &Word, rows: &[Row]) -> Word {
        let Datapath { guard_bits, c0_shift, linear, quadratic, .. } = *self.datapath;
        let value_bits = self.folding.value_bits(self.core);
        let sum_bits = value_bits + guard_bits;

        let (key, mirrored) = self.fold(x);
        let [straight, stretch, c0, c1_falls, c1, c2_falls, c2] = self.look_up(&key, rows);
        let mut addends = Vec::new();
        if let Some(linear) = linear {
            let offset = self.offset(&key, &stretch);
            if let Some((squarer, multiplier)) = quadratic {
                let square = self.square(squarer, &offset, multiplier.operand_bits);
                self.net.part(
                    "c2 × square",
                    "c2 times the square, without the partial products below the sum's last place.",
                );
                addends.extend(self.partial_products("c2", multiplier, [&c2_falls, &c2], &square));
            }
            self.net.part(
                "c1 × offset",
                "c1 times the offset, without the partial products below the sum's last place.",
            );
            addends.extend(self.partial_products("c1", linear, [&c1_falls, &c1], &offset));
        }
        addends.sort_by_key(Word::bits);
        let line = self.line(&key, &straight, &mirrored);
        addends.extend(line.iter().map(|term| term.window(-(guard_bits as i32), sum_bits)));

        self.net.part("sum", "The sum wraps, and c0 holds whatever rounds it. The search saw to it that no value overflows.");
        addends.push(self.net.register("c0_1", &c0).window(-(c0_shift as i32), sum_bits));
        let value = self.net.sum("sum", sum_bits, &addends).top(value_bits);
        self.unfold(&value, &mirrored).top(self.core.output_bits)
    }

    /// The key, and whether the input is mirrored.
    fn fold(&mut self, x: &Word) -> (Word, Word) {
        let (bits, key_bits) =
            (self.folding.position_bits(self.core), self.folding.key_bits(self.core));
        let (x, half) = (x.top(bits), 1 << (bits - 1));
        let sign_flip = if self.core.is_signed { half } else { 0 };
        let Some(fold) = self.folding.fold else {
            self.net.part("key", "The key counts the inputs from the first.");
            return (
                self.net.xor("key", &x, &Word::constant(sign_flip, bits)),
                Word::constant(0, 1),
            );
        };
        if self.core.floats.is_some() {
            return (x.window(0, key_bits), x.top(1));
        }
        self.net.part(
            "fold",
            "The key is the distance from the centre of symmetry; an input below it is mirrored.",
        );
        let centred = if u64::from(fold.centre) == half {
            self.net.xor("centred", &x, &Word::constant(sign_flip ^ half, bits))
        } else {
            let position = self.net.xor("position", &x, &Word::constant(sign_flip, bits));
            let less_centre = Word::constant(u64::from(fold.centre).wrapping_neg(), bits + 1);
            self.net.sum("centred", bits + 1, &[position, less_centre])
        };
        let (mirrored, size_bits) = (centred.top(1), key_bits.min(centred.bits() - 1));
        let name = if fold.exact { "complement" } else { "key" };
        let complement =
            self.net.xor(name, &centred.window(0, size_bits), &mirrored.repeated(size_bits));
        let carry = if fold.exact { mirrored.clone() } else { Word::constant(0, 1) };
        (self.net.sum("key", key_bits, &[complement, carry]), mirrored)
    }

    /// The fields of the key's row.
    fn look_up(&mut self, key: &Word, rows: &[Row]) -> [Word; 7] {
        let bits = self.datapath.field_bits(self.folding.value_bits(self.core));
        let layout = Layout::new(bits, rows);
        self.net.part("ROM", "The ROM. Each row serves an aligned segment of keys.");
        let mut stored = self.net.look_up(layout.table(rows), key).into_iter();
        std::array::from_fn(|i| match layout.constants[i] {
            Some(value) => Word::constant(value, bits[i].max(1)),
            None => stored.next().expect("the table has every field that is no constant"),
        })
    }

    /// The top bits of the key's position in its span, in the second stage.
    fn offset(&mut self, key: &Word, stretch: &Word) -> Word {
        let (bits, greatest) = (self.datapath.offset_bits(), self.datapath.greatest_stretch);
        self.net.part(
            "offset",
            "The offset is the key's position in its row. A stretched row takes it from higher bits.",
        );
        let mut position =
            key.window(self.datapath.least_span as i32 - bits as i32, bits + greatest);
        for step in (0..stretch.bits()).rev() {
            let kept = bits + (1 << step) - 1;
            // No stretch that is left can reach the bits above the word, so they need no gate.
            let mut shifted = position.window(0, kept);
            let reachable = (position.bits() as usize).saturating_sub(1 << step).min(kept as usize);
            shifted.0.splice(..reachable, position.window(1 << step, reachable as u32).0);
            let name = format!("position_{step}");
            position =
                self.net.select(&name, &stretch.bit(step), &shifted, &position.window(0, kept));
        }
        self.net.register("offset_1", &position.window(0, bits))
    }

    /// As [`Squarer::square`] of [`Squarer::distance`].
    fn square(&mut self, squarer: Squarer, offset: &Word, bits: u32) -> Word {
        let (input_bits, columns) = (squarer.input_bits, bits + squarer.guard_bits);
        self.net.part("squarer", "The square of the offset's distance from the middle, without its low partial products.");
        let below = self.net.not("below_middle", &offset.top(1));
        let upper = offset.top(input_bits + 1).window(0, input_bits);
        let distance = self.net.xor("distance", &upper, &below.repeated(input_bits));

        let dropped = 2 * input_bits as i32 - columns as i32;
        self.net.square(&distance, dropped - 1, dropped, columns).top(bits)
    }

    /// The addends of [`Multiplier::product`], for a coefficient's sign and size.
    fn partial_products(
        &mut self,
        name: &str,
        multiplier: Multiplier,
        [falls, size]: [&Word; 2],
        operand: &Word,
    ) -> Vec<Word> {
        let falls = self.net.register(&format!("{name}_falls_1"), falls);
        let size = self.net.register(&format!("{name}_1"), size);
        let bits = multiplier.operand_bits;
        let operand = self.net.xor(&format!("{name}_operand"), operand, &falls.repeated(bits));
        let partial = |i: u32| {
            let dropped = i as i32 - multiplier.shift as i32;
            let kept = size.top(size.bits() - dropped.max(0) as u32);
            let gate = operand.bit(bits - 1 - i).repeated(kept.bits());
            let product = self.net.and(&format!("{name}_partial_{i}"), &kept, &gate);
            product.top((size.bits() as i32 - dropped) as u32)
        };
        (0..bits.min(size.bits() + multiplier.shift)).map(partial).collect()
    }

    /// The terms of [`Folding::line_at`], in the second stage.
    fn line(&mut self, key: &Word, straight: &Word, mirrored: &Word) -> Vec<Word> {
        let Some(line) = self.folding.line else { return Vec::new() };
        self.net.part("line", "A straight line through the keys, which needs no multiplier.");
        let on_its_side = match self.folding.symmetry() {
            Some(Symmetry::Ramp { mirrored: true }) => mirrored.clone(),
            Some(Symmetry::Ramp { mirrored: false }) => self.net.not("not_mirrored", mirrored),
            _ => Word::constant(1, 1),
        };
        let on = self.net.and("line_on", straight, &on_its_side);
        let low = line.shifts().min().unwrap_or(0).clamp(0, key.bits() as i32 - 1);
        let upper = key.top(key.bits() - low as u32);
        let upper = if line.falls { self.net.not("falling_key", &upper) } else { upper };
        // As a choice, it becomes the synchronous reset of its register.
        let gated = self.net.select("line", &on, &upper, &Word::constant(0, upper.bits()));
        let gated = self.net.register("line_1", &gated);

        // A complemented term has ones where the key has no bits.
        let padding =
            if line.falls { self.net.register("line_on_1", &on) } else { Word::constant(0, 1) };
        let bits = self.folding.value_bits(self.core);
        line.shifts().map(|shift| gated.padded_window(shift - low, bits, padding.0[0])).collect()
    }

    /// As [`Folding::unfold`].
    fn unfold(&mut self, value: &Word, mirrored: &Word) -> Word {
        let Some(Symmetry::Odd { sum }) = self.folding.symmetry() else { return value.clone() };
        let bits = value.bits();
        if self.core.floats.is_some() {
            self.net.part("unfold", "The function is odd.");
            let negative = self.net.register("negative_1", mirrored);
            return self.net.xor("unfolded", value, &negative.gating(1 << (bits - 1), bits));
        }
        self.net.part("unfold", "A mirrored input's result is a constant less the value.");
        let mirrored = self.net.register("mirrored_1", mirrored);
        let flipped = self.net.xor("flipped", value, &mirrored.repeated(bits));
        // The complement is one short of the negative.
        let constant = mirrored.gating((i64::from(sum) + 1) as u64, bits);
        self.net.sum("unfolded", bits, &[flipped, constant])
    }
}
