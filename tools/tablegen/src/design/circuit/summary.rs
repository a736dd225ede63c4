//! A circuit in words, for the terminal and the head of each exported file.

use mufu_numbers::{grouped, significant};

use super::{Circuit, Datapath, Ports, Symmetry, Unit};

impl Circuit {
    /// What was taken out of the function, the rows, and the datapath's widths: a line for each.
    pub fn summary(&self) -> Vec<String> {
        let flat = self.rows.iter().filter(|row| row.is_flat()).count();
        let widths = || self.rows.iter().map(|row| 1_u64 << row.width);
        let [narrowest, widest] =
            [widths().min(), widths().max()].map(|keys| grouped(keys.unwrap_or(1)));
        let rows = match self.rows.len() as u64 {
            1 => "one row".into(),
            rows => format!(
                "{} rows of {narrowest} to {widest} keys, {} of them with no product",
                grouped(rows),
                grouped(flat as u64)
            ),
        };
        vec![self.unit.reduction_in_words(), rows, self.unit.widths_in_words()]
    }
}

impl Unit {
    fn reduction_in_words(&self) -> String {
        let (reduction, ports) = (&self.reduction, &self.ports);
        let centre = match (reduction.fold, ports) {
            (Some(fold), Ports::Fixed { input, .. }) => {
                input.argument(fold.centre << reduction.ignored_bits)
            }
            _ => 0.0,
        };
        let centre = significant(centre, 8);
        // What a slope in values for each key is in the function's own units.
        let slope_unit = match ports {
            Ports::Fixed { input, output } => {
                let key = input.argument(1 << reduction.ignored_bits) - input.from;
                libm::ldexp(output.ulp(0.0), reduction.zero_bits as i32) / key
            }
            Ports::Float { .. } => 1.0,
        };
        let slope = reduction.line.map(|line| significant(line.slope() * slope_unit, 6));
        let symmetry = match reduction.symmetry() {
            None => "no symmetry".into(),
            Some(Symmetry::Odd { .. }) => format!("odd about x = {centre}"),
            Some(_) => format!("even about x = {centre}"),
        };
        match (slope, reduction.symmetry(), ports) {
            (None, ..) => symmetry,
            (Some(slope), Some(Symmetry::Ramp { mirrored }), _) => {
                let ramp = if mirrored { format!("{centre} - x") } else { format!("x - {centre}") };
                format!("{symmetry}, after subtracting {slope} · max({ramp}, 0)")
            }
            (Some(slope), _, Ports::Float { .. }) => {
                format!("{symmetry}; straight rows add x's bits times {slope}")
            }
            (Some(slope), ..) => format!("{symmetry}; straight rows add a line of slope {slope}"),
        }
    }

    fn widths_in_words(&self) -> String {
        let Datapath { linear, quadratic, .. } = self.datapath;
        let [_, _, c0, _, c1, _, c2] =
            self.datapath.field_bits(self.reduction.value_bits(&self.ports));
        let offset = self.datapath.offset_bits();
        match (linear, quadratic) {
            (None, _) => format!("degree 0, with {c0} bits of c0"),
            (_, None) => {
                format!("degree 1, with {c0} and {c1} bits of c0 and c1; {offset} bits of offset")
            }
            (_, Some((_, multiplier))) => format!(
                "degree 2, with {c0}, {c1} and {c2} bits of c0, c1 and c2; {offset} bits of offset and {} of square",
                multiplier.operand_bits
            ),
        }
    }
}
