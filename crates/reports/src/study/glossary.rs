//! What the front page's names mean.

use mufu_pages::Page;

pub(super) const INTRODUCTION: &str = "A *recipe* is a short CUDA function that gives the sine and the \
    cosine of a *phase*, which is an angle. The baseline is `__sincosf`, which uses *the unit*: the GPU's \
    special-function hardware. Phases are either read *from memory*, with the results written back, or made \
    *in registers*, which times the arithmetic alone. The table under \"The recipes\" says what each name means.";

#[rustfmt::skip]
const RECIPES: [(&str, &str); 18] = [
    ("`__sincosf`", "CUDA's intrinsic: the phase times 1/2π, and then the unit"),
    ("phase correction", "`__sincosf`, turned forward by a fixed share of the phase, for the rounding of 1/2π"),
    ("FMA remainder", "`__sincosf`, turned forward by exactly what its multiplication lost"),
    ("Cody-Waite", "whole turns are subtracted in two steps before `__sincosf`"),
    ("small arguments", "`__sincosf`, but the sine of a phase under 0.01 is the phase itself"),
    ("half-turns", "for phases in units of π, from which whole turns come off exactly; then the unit"),
    ("constant steps", "for evenly spaced phases only: one result in four comes from the unit, and the others by rotating it"),
    ("1440 …", "a table of 1,440 angles, read with a truncated index. The next word says where it is kept: global, `__ldg` (the read-only cache), constant, texture or shared memory"),
    ("2048 …", "a table of 2,048 angles, read with a rounded index"),
    ("… ×8, ×16, single ×32", "that many copies in shared memory, against bank conflicts; *single* has one table for both results"),
    ("32 or 64 angles, rotated", "a small table, whose nearest entry is turned through the rest of the phase"),
    ("Taylor, near-minimax", "short polynomials with those coefficients, after reduction to ±π/4; *half2* evaluates two at once in f16"),
    ("whole-turn", "longer polynomials over the whole turn, which need no quadrants"),
    ("hybrid, …", "some of every four phases go to the unit and the rest to that polynomial, so that both work at once"),
    ("`sincosf`, `sincospif`", "CUDA's accurate library functions, for radians and for units of π"),
    ("f64 sincos; sin, cos; sincospi", "the library's f64 functions, in one call or in two"),
    ("f64 through `__sinf`", "f64 phases, rounded to f32 for the unit"),
    ("… before Volta", "the same on a model of the older cards, whose reduction kept more bits"),
];

pub(super) fn add(page: &mut Page) {
    page.heading("The recipes");
    page.table(
        ["name", "what it is"],
        RECIPES.map(|(name, meaning)| [name.into(), meaning.into()]),
    );
}
