//! The crate through its public interface, on PTX that is written here.

mod accesses;
mod bad_input;
mod control;
mod device;
mod gangs;
mod integers;
mod listings;
mod local;
mod optimized;
mod properties;
mod races;
mod random_kernels;
mod rules;
mod waiting;
mod warps;

use mufu::Simulator;
use mufu_replay::{Argument, Error, Function, Kernel, Launch, Options, Reading};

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

/// A kernel of three arrays, `%x`, `%y` and `%z`. The thread's position in the grid is `%i`.
fn kernel(body: &str) -> Kernel {
    Kernel::load(&kernel_module("", body), None, &Reading::default()).unwrap()
}

fn kernel_module(before: &str, body: &str) -> String {
    format!(
        ".version 8.8\n.target sm_100\n.address_size 64 {before}
        .visible .entry k(.param .u64 x, .param .u64 y, .param .u64 z) {{
        .reg .b32 %r<9>, %i; .reg .b64 %rd<9>, %x, %y, %z; .reg .pred %p<9>;
        ld.param.u64 %x, [x]; ld.param.u64 %y, [y]; ld.param.u64 %z, [z];
        mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x; mad.lo.u32 %i, %r1, %r2, %r3;
        {body} ret; }}"
    )
}

/// A launch of such a kernel, whose `%x` points so many bytes into its buffer.
fn launch(blocks: usize, threads: usize, offset: usize) -> Launch<'static> {
    let offsets = [offset, 0, 0].into_iter().enumerate();
    let arguments = offsets.map(|(index, offset)| Argument::Buffer { index, offset }).collect();
    Launch::new([blocks as u32, 1, 1], [threads as u32, 1, 1], arguments)
}
