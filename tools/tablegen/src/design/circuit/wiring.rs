//! A circuit as a netlist. Its first stage folds the input and reads the ROM, and its second
//! multiplies, adds and unfolds.

use super::datapath::FIELDS;
use super::{Datapath, FloatType, Multiplier, Ports, Reduction, Row, Squarer, Symmetry};
use crate::netlist::{self, Netlist, Table, Word, ones};

/// The clock edges from an input to its result.
pub const LATENCY: u32 = 2;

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
        let mut next = 0;
        let row = |row: &Row| {
            let first = next;
            next += 1 << row.width;
            netlist::Row { first, width: row.width, word: self.word(row) }
        };
        let fields = self.stored().map(|i| (FIELDS[i], self.bits[i])).collect();
        Table { fields, rows: rows.iter().map(row).collect() }
    }
}

pub(super) fn wire(
    ports: &Ports,
    reduction: &Reduction,
    datapath: &Datapath,
    rows: &[Row],
) -> Netlist {
    let (mut netlist, x) = Netlist::new(ports.input_bits());
    let mut wiring = Wiring { net: &mut netlist, ports, reduction, datapath };
    netlist.output = wiring.result(&x, rows);
    netlist
}

struct Wiring<'a> {
    net: &'a mut Netlist,
    ports: &'a Ports,
    reduction: &'a Reduction,
    datapath: &'a Datapath,
}

impl Wiring<'_> {
    fn result(&mut self, x: &Word, rows: &[Row]) -> Word {
        let Datapath { guard_bits, c0_shift, linear, quadratic, .. } = *self.datapath;
        let value_bits = self.reduction.value_bits(self.ports);
        let sum_bits = value_bits + guard_bits;

        let (key, mirrored) = self.fold(x);
        let [straight, stretch, c0, c1_falls, c1, c2_falls, c2] = self.look_up(&key, rows);
        let mut addends = Vec::new();
        if let Some(linear) = linear {
            let offset = self.offset(&key, &stretch);
            if let Some((squarer, multiplier)) = quadratic {
                let square = self.square(squarer, &offset, multiplier.operand_bits);
                self.net.comment(
                    "c2 times the square, without the partial products below the sum's last place.",
                );
                addends.extend(self.partial_products("c2", multiplier, [&c2_falls, &c2], &square));
            }
            self.net.comment(
                "c1 times the offset, without the partial products below the sum's last place.",
            );
            addends.extend(self.partial_products("c1", linear, [&c1_falls, &c1], &offset));
        }
        addends.sort_by_key(Word::bits);
        let line = self.line(&key, &straight, &mirrored);
        addends.extend(line.iter().map(|term| term.window(-(guard_bits as i32), sum_bits)));

        self.net.comment("The sum wraps, and c0 holds whatever rounds it. The search saw to it that no value overflows.");
        addends.push(self.net.register("c0_1", &c0).window(-(c0_shift as i32), sum_bits));
        let value = self.net.sum("sum", sum_bits, &addends).top(value_bits);
        let result = self.unfold(&value, &mirrored);
        let result = self.pass_nan(x, &result);
        self.net.comment("The result.");
        self.net.register("result_2", &result).top(self.ports.output_bits())
    }

    /// The key, and whether the input is mirrored.
    fn fold(&mut self, x: &Word) -> (Word, Word) {
        let (bits, key_bits) =
            (self.reduction.position_bits(self.ports), self.reduction.key_bits(self.ports));
        let (x, half) = (x.top(bits), 1 << (bits - 1));
        let is_signed = matches!(self.ports, Ports::Fixed { input, .. } if input.signed_input);
        let sign_flip = if is_signed { half } else { 0 };
        let Some(fold) = self.reduction.fold else {
            self.net.comment("The key counts the inputs from the first.");
            return (
                self.net.xor("key", &x, &Word::constant(sign_flip, bits)),
                Word::constant(0, 1),
            );
        };
        if let Ports::Float { .. } = self.ports {
            return (x.window(0, key_bits), x.top(1));
        }
        self.net.comment(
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
        let bits = self.datapath.field_bits(self.reduction.value_bits(self.ports));
        let layout = Layout::new(bits, rows);
        self.net.comment("The ROM. Each row serves an aligned block of keys.");
        let mut stored = self.net.look_up(layout.table(rows), key).into_iter();
        std::array::from_fn(|i| match layout.constants[i] {
            Some(value) => Word::constant(value, bits[i].max(1)),
            None => stored.next().expect("the table has every field that is no constant"),
        })
    }

    /// The top bits of the key's place in its span, in the second stage.
    fn offset(&mut self, key: &Word, stretch: &Word) -> Word {
        let (bits, greatest) = (self.datapath.offset_bits(), self.datapath.greatest_stretch);
        self.net.comment(
            "The offset is the key's place in its row. A stretched row takes it from higher bits.",
        );
        let mut place = key.window(self.datapath.least_span as i32 - bits as i32, bits + greatest);
        for step in (0..stretch.bits()).rev() {
            let kept = bits + (1 << step) - 1;
            // No stretch that is left can reach the bits above the word, so they need no gate.
            let mut shifted = place.window(0, kept);
            let reachable = (place.bits() as usize).saturating_sub(1 << step).min(kept as usize);
            shifted.0.splice(..reachable, place.window(1 << step, reachable as u32).0);
            let name = format!("place_{step}");
            place = self.net.select(&name, &stretch.bit(step), &shifted, &place.window(0, kept));
        }
        self.net.register("offset_1", &place.window(0, bits))
    }

    /// As [`Squarer::square`] of [`Squarer::distance`].
    fn square(&mut self, squarer: Squarer, offset: &Word, bits: u32) -> Word {
        let (input_bits, columns) = (squarer.input_bits, bits + squarer.guard_bits);
        self.net.comment("The square of the offset's distance from the middle, without its low partial products.");
        let below = self.net.not("below_middle", &offset.top(1));
        let upper = offset.top(input_bits + 1).window(0, input_bits);
        let distance = self.net.xor("distance", &upper, &below.repeated(input_bits));

        let dropped = 2 * input_bits as i32 - columns as i32;
        let mut addends = Vec::new();
        for i in (1..input_bits).filter(|&i| 2 * i as i32 >= dropped) {
            // The bits below bit i, at the place i + 1 of the whole square.
            let low = (dropped - i as i32 - 1).max(0);
            let lower = distance.window(low, i - low as u32);
            let cross = self.net.and(
                &format!("cross_{i}"),
                &lower,
                &distance.bit(i).repeated(lower.bits()),
            );
            addends.push(cross.window(dropped - i as i32 - 1 - low, columns));
        }
        let spread = distance.0.iter().flat_map(|&bit| [bit, netlist::Bit::Constant(false)]);
        addends.push(Word(spread.collect()).window(dropped, columns));
        self.net.sum("square", columns, &addends).top(bits)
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

    /// The terms of [`Reduction::line_at`], in the second stage.
    fn line(&mut self, key: &Word, straight: &Word, mirrored: &Word) -> Vec<Word> {
        let Some(line) = self.reduction.line else { return Vec::new() };
        self.net.comment("A straight line through the keys, which needs no multiplier.");
        let on_its_side = match self.reduction.symmetry() {
            Some(Symmetry::Ramp { mirrored: true }) => mirrored.clone(),
            Some(Symmetry::Ramp { mirrored: false }) => self.net.not("not_mirrored", mirrored),
            _ => Word::constant(1, 1),
        };
        let on = self.net.and("line_on", straight, &on_its_side);
        let low = line.shifts().min().unwrap_or(0).clamp(0, key.bits() as i32 - 1);
        let upper = key.top(key.bits() - low as u32);
        let upper = if line.falls { self.net.not("falling_key", &upper) } else { upper };
        let gated = self.net.and("line", &upper, &on.repeated(upper.bits()));
        let gated = self.net.register("line_1", &gated);

        // A complemented term has ones where the key has no bits.
        let padding =
            if line.falls { self.net.register("line_on_1", &on) } else { Word::constant(0, 1) };
        let bits = self.reduction.value_bits(self.ports);
        line.shifts().map(|shift| gated.padded_window(shift - low, bits, padding.0[0])).collect()
    }

    /// As [`Reduction::unfold`].
    fn unfold(&mut self, value: &Word, mirrored: &Word) -> Word {
        let Some(Symmetry::Odd { sum }) = self.reduction.symmetry() else { return value.clone() };
        let bits = value.bits();
        if let Ports::Float { .. } = self.ports {
            self.net.comment("The function is odd.");
            let negative = self.net.register("negative_1", mirrored);
            return self.net.xor("unfolded", value, &negative.gating(FloatType::SIGN.into(), bits));
        }
        self.net.comment("A mirrored input's result is a constant less the value.");
        let mirrored = self.net.register("mirrored_1", mirrored);
        let flipped = self.net.xor("flipped", value, &mirrored.repeated(bits));
        // The complement is one short of the negative.
        let constant = mirrored.gating((i64::from(sum) + 1) as u64, bits);
        self.net.sum("unfolded", bits, &[flipped, constant])
    }

    fn pass_nan(&mut self, x: &Word, result: &Word) -> Word {
        let Ports::Float { r#type } = self.ports else { return result.clone() };
        let format = r#type.format();
        self.net.comment("A NaN gives a NaN. The ROM serves zeros, subnormals and infinities.");
        let exponent = x.window(format.fraction_bits as i32, format.exponent_bits);
        let is_top = self.net.all("top_exponent", &exponent);
        let has_fraction = self.net.any("has_fraction", &x.window(0, format.fraction_bits));
        let is_nan = self.net.and("is_nan", &is_top, &has_fraction);
        let is_nan = self.net.register("is_nan_1", &is_nan);
        let nan = Word::constant(FloatType::NAN.into(), FloatType::BITS);
        self.net.select("result", &is_nan, &nan, result)
    }
}
