//! The crate through its public interface, on PTX that is written here.

mod bad_input;
mod control;
mod integers;
mod local;
mod optimized;
mod properties;
mod rules;

use mufu::Simulator;
use mufu_replay::{Error, Function, Options};

/// The line of the first instruction in a [`module`].
const FIRST_LINE: u32 = 6;

/// A function of one word, which is in `%r1` and `%f1`. The result is `%r0`.
fn module(before: &str, body: &str) -> String {
    format!(
        ".version 8.1\n.target sm_90\n.address_size 64 {}
        .visible .func (.param .b32 y) f(.param .b32 x) {{
        .reg .b32 %r<9>; .reg .f32 %f<9>; .reg .b64 %rd<9>; .reg .pred %p<9>; \
        ld.param.b32 %r1, [x]; mov.b32 %f1, %r1; mov.b32 %r0, 0;
        {body}
        st.param.b32 [y], %r0; ret; }}",
        before.replace('\n', " ")
    )
}

fn map(function: &Function, simulator: Simulator, x: &[u32]) -> Result<Vec<u32>, Error> {
    let mut y = vec![0_u32; x.len()];
    function.map(simulator, &[bytemuck::cast_slice(x)], &mut [bytemuck::cast_slice_mut(&mut y)])?;
    Ok(y)
}

fn run(ptx: &str, x: &[u32]) -> Result<Vec<u32>, Error> {
    map(&Function::load(ptx, &Options::default())?, Simulator::default(), x)
}
