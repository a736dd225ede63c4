//! Each recipe again, on the model and the CPU's own f32 arithmetic. Each follows its file in
//! `recipes/` line by line, and `--gpu` checks that the two give the same bits.

use std::f32::consts::{FRAC_2_PI, FRAC_PI_2, PI, TAU};

use mufu::Simulator;
use mufu::unit::RADIANS_TO_TURNS;

const ROUND: f32 = 12_582_912.0;
const INV_2PI: f32 = f32::from_bits(RADIANS_TO_TURNS);

/// The factors of x³ in the sine, and of x² and x⁴ in the cosine.
pub(super) const TAYLOR: [f32; 3] = [-1.0 / 6.0, -0.5, 1.0 / 24.0];
pub(super) const NEAR_MINIMAX: [f32; 3] = [-0.162_427_92, -0.499_934_05, 0.040_813_92];

pub(super) type CpuVersion = fn(&mut Run);

/// One run of a recipe: phases, and room for their results.
pub(super) struct Run<'a> {
    pub simulator: Simulator<'a>,
    pub table: &'a [[f32; 2]],
    /// Which of four phases these are.
    pub lane: u32,
    pub x: &'a [f32],
    pub sin: &'a mut [f32],
    pub cos: &'a mut [f32],
}

impl Run<'_> {
    /// Replaces each result with what `step` makes of the phase and the results so far.
    #[inline(always)]
    fn each(&mut self, step: impl Fn(f32, f32, f32) -> (f32, f32)) {
        self.simulator.backend.vectorize(
            #[inline(always)]
            || {
                for ((&x, sin), cos) in self.x.iter().zip(&mut *self.sin).zip(&mut *self.cos) {
                    (*sin, *cos) = step(x, *sin, *cos);
                }
            },
        );
    }

    fn apply(&mut self, names: [&str; 2]) {
        for (name, angles) in names.into_iter().zip([&mut *self.sin, &mut *self.cos]) {
            let op = mufu::find(name).expect("the name is in the catalog");
            self.simulator.map_in_place(op, angles, &[]).expect("the slice fits");
        }
    }

    /// `__sincosf` of what `angle` makes of each phase.
    #[inline(always)]
    fn unit(&mut self, angle: impl Fn(f32) -> f32) {
        self.each(|x, _, _| (angle(x), angle(x)));
        self.apply(["__sinf", "__cosf"]);
    }
}

#[inline(always)]
fn turns(x: f32) -> f32 {
    x.mul_add(INV_2PI, ROUND - x.mul_add(INV_2PI, ROUND))
}

/// The sine and cosine of an angle that is a small `t` further on.
#[inline(always)]
fn advance(t: f32, sin: f32, cos: f32) -> (f32, f32) {
    (t.mul_add(cos, sin), (-t).mul_add(sin, cos))
}

pub(super) fn fast(run: &mut Run) {
    run.unit(|x| x);
}

pub(super) fn before_volta(run: &mut Run) {
    run.each(|x, _, _| (x, x));
    run.apply(["rro.sin", "rro.cos"]);
}

pub(super) fn phase_correction<const BEFORE_VOLTA: bool>(run: &mut Run) {
    if BEFORE_VOLTA {
        before_volta(run)
    } else {
        fast(run)
    }
    run.each(|x, sin, cos| advance(4.065_371_3e-8 * x, sin, cos));
}

pub(super) fn fma_remainder(run: &mut Run) {
    fast(run);
    run.each(|x, sin, cos| {
        let u = mufu::ptx::mul_rz_f32(x, INV_2PI);
        advance(u.mul_add(1.748_455_5e-7, u.mul_add(-TAU, x)), sin, cos)
    });
}

pub(super) fn cody_waite(run: &mut Run) {
    run.unit(|x| {
        let n = x.mul_add(INV_2PI, ROUND) - ROUND;
        n.mul_add(-1.935_307_2e-3, n.mul_add(-6.28125, x))
    });
}

pub(super) fn small_arguments(run: &mut Run) {
    fast(run);
    run.each(|x, sin, cos| (if x.abs() < 0.01 { x } else { sin }, cos));
}

pub(super) fn half_turns(run: &mut Run) {
    run.unit(|x| (x.mul_add(0.5, ROUND) - ROUND).mul_add(-2.0, x) * PI);
}

pub(super) fn constant_steps(run: &mut Run) {
    const COS: f32 = 0.999_877_9;
    const SIN: f32 = 0.015_624_364;
    fast(run);
    for _ in 0..run.lane {
        run.each(|_, sin, cos| (sin.mul_add(COS, cos * SIN), cos.mul_add(COS, sin * -SIN)));
    }
}

pub(super) fn truncating_table(run: &mut Run) {
    let table = run.table;
    run.each(|x, _, _| {
        table[((f64::from(turns(x)) * 1440.0).floor() as i32 + 720) as usize].into()
    });
}

pub(super) fn rounding_table(run: &mut Run) {
    let table = run.table;
    run.each(|x, _, _| table[x.mul_add(2048.0 * INV_2PI, ROUND).to_bits() as usize % 2048].into());
}

pub(super) fn rotation(run: &mut Run) {
    let (table, entries) = (run.table, run.table.len() as f32);
    run.each(|x, _, _| {
        let nearest = x.mul_add(entries * INV_2PI, ROUND);
        let [sin, cos] = table[nearest.to_bits() as usize & (table.len() - 1)];
        advance((nearest - ROUND).mul_add(-TAU / entries, x), sin, cos)
    });
}

#[inline(always)]
fn polynomial(run: &mut Run, [s3, c2, c4]: [f32; 3]) {
    run.each(|x, _, _| {
        let nearest = x.mul_add(FRAC_2_PI, ROUND);
        let (n, q) = (nearest - ROUND, nearest.to_bits());
        let r = n.mul_add(4.371_139e-8, n.mul_add(-FRAC_PI_2, x));
        let r2 = r * r;
        let (sin, cos) = ((r2 * s3).mul_add(r, r), r2.mul_add(c4, c2).mul_add(r2, 1.0));
        let (sin, cos) = if q & 1 == 1 { (cos, sin) } else { (sin, cos) };
        (if q & 2 == 0 { sin } else { -sin }, if q.wrapping_add(1) & 2 == 0 { cos } else { -cos })
    });
}

pub(super) fn taylor(run: &mut Run) {
    polynomial(run, TAYLOR);
}

pub(super) fn near_minimax(run: &mut Run) {
    polynomial(run, NEAR_MINIMAX);
}

pub(super) fn whole_turn(run: &mut Run) {
    run.each(|x, _, _| {
        let r = turns(x);
        let cubic =
            |[a, b, c, d]: [f32; 4]| a.mul_add(r * r, b).mul_add(r * r, c).mul_add(r * r, d);
        (
            cubic([-56.086_475, 77.930_38, -41.093_735, 6.278_635_5]) * r,
            cubic([-59.662_632, 61.138_13, -19.555_618, 0.998_606_6]),
        )
    });
}

pub(super) fn hybrid_near_minimax(run: &mut Run) {
    if run.lane < 3 { fast(run) } else { near_minimax(run) }
}

pub(super) fn hybrid_whole_turn(run: &mut Run) {
    if run.lane < 2 { fast(run) } else { whole_turn(run) }
}
