//! The input's bytes choose a kernel that is always valid, with branches, loops, barriers, atomics and each kind
//! of memory. It must run, and leave the same bytes on any threads and back end, with or without the checks.
//! Unless it has a hazard, the rewrites for speed must change nothing either.
#![no_main]

use std::fmt::Write;

use mufu::{Backend, Simulator};
use mufu_replay::{Argument, Kernel, Launch, Reading};

const REGISTERS: usize = 8;
const BLOCKS: [[u32; 3]; 8] = [
    [32, 1, 1],
    [64, 1, 1],
    [256, 1, 1],
    [70, 1, 1],
    [8, 4, 1],
    [16, 4, 2],
    [1, 1, 1],
    [160, 1, 1],
];
const MOST_GRID: u32 = 40;
/// In words. Each thread has four of its own in global and in shared memory.
const GLOBAL: u32 = 1 << 16;
const SHARED: u32 = 1 << 10;
const LOCAL: u32 = 16;

/// `%t` is the thread's index in its block, `%n` the block's size, and `%g` the thread's index in the grid.
const START: &str = "
.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 source, .param .u64 result, .param .u64 sums) {
.reg .b32 %r<8>, %t, %n, %g, %b, %i, %c<3>; .reg .b64 %a, %source, %result, %sums; .reg .pred %p;
.shared .align 16 .b32 tile[1024]; .local .align 16 .b32 own[16];
ld.param.u64 %source, [source]; ld.param.u64 %result, [result]; ld.param.u64 %sums, [sums];
mov.u32 %r0, %tid.z; mov.u32 %r1, %ntid.y; mov.u32 %r2, %tid.y; mad.lo.u32 %t, %r0, %r1, %r2;
mov.u32 %r3, %ntid.x; mov.u32 %r4, %tid.x; mad.lo.u32 %t, %t, %r3, %r4;
mov.u32 %r5, %ntid.z; mul.lo.u32 %n, %r1, %r3; mul.lo.u32 %n, %n, %r5;
mov.u32 %b, %ctaid.x; mad.lo.u32 %g, %b, %n, %t;
mov.u32 %r0, %g; mov.u32 %r1, %t; mov.u32 %r5, %b; mov.u32 %r6, 0x3f800000; mov.u32 %r7, %laneid;
st.local.v4.b32 [own], {%t, %g, %b, %n}; st.local.v4.b32 [own+16], {%g, %b, %n, %t};
st.local.v4.b32 [own+32], {%b, %n, %t, %g}; st.local.v4.b32 [own+48], {%n, %t, %g, %b};
";

const END: &str = "
xor.b32 %r0, %r0, %r4; add.u32 %r1, %r1, %r5; xor.b32 %r2, %r2, %r6; add.u32 %r3, %r3, %r7;
mad.wide.u32 %a, %g, 16, %sums; st.global.v4.b32 [%a+256], {%r0, %r1, %r2, %r3};
}";

const BINARY: [&str; 20] = [
    "add.u32",
    "sub.s32",
    "mul.lo.s32",
    "mul.hi.u32",
    "and.b32",
    "or.b32",
    "xor.b32",
    "shl.b32",
    "shr.u32",
    "shr.s32",
    "min.s32",
    "max.u32",
    "div.u32",
    "rem.s32",
    "add.rn.f32",
    "mul.rn.f32",
    "sub.rz.ftz.f32",
    "min.f32",
    "div.rn.f32",
    "add.rn.f16x2",
];
const UNARY: [&str; 8] = [
    "mov.b32",
    "neg.s32",
    "popc.b32",
    "cvt.rn.f32.s32",
    "cvt.rzi.s32.f32",
    "ex2.approx.f32",
    "rcp.approx.ftz.f32",
    "abs.f32",
];
const COMPARISONS: [&str; 6] = ["lt.u32", "ge.s32", "eq.u32", "ne.u32", "gt.s32", "le.u32"];
const ATOMICS: [&str; 6] = ["add.u32", "max.s32", "xor.b32", "exch.b32", "add.f32", "inc.u32"];

struct Writer<'a> {
    choices: std::slice::Iter<'a, u8>,
    ptx: String,
    labels: usize,
}

impl Writer<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn one_of<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }

    fn register(&mut self) -> String {
        format!("%r{}", self.below(REGISTERS))
    }

    fn integer(&mut self) -> String {
        match self.below(3) {
            0 => self.register(),
            1 => self.one_of(&["%t", "%g", "%b", "%n"]).into(),
            _ => self.one_of(&[0, 1, 2, 3, 4, 5, 16, 31, 32, 33, 100, -1, i32::MIN]).to_string(),
        }
    }

    /// Code that puts the address of so many aligned words into `%a`. It lies within a memory of `words`.
    fn address(&mut self, base: &str, words: u32, width: u32) -> String {
        let index = self.one_of(&["%t", "%g", "%r0", "%r1", "%r2", "%r3"]);
        let (stride, offset) = (self.one_of(&[1, 4, 2, 0, 33, -1]), self.integer());
        let mask = words - width;
        let sum = format!("mad.lo.s32 %i, {index}, {stride}, {offset}; and.b32 %i, %i, {mask};");
        format!("{sum} mov.u64 %a, {base}; mad.wide.u32 %a, %i, 4, %a;")
    }

    fn access(&mut self, verb: &str) -> String {
        let (space, base, words) = self.one_of(&[
            ("global", if verb == "ld" { "%source" } else { "%result" }, GLOBAL),
            ("shared", "tile", SHARED),
            ("local", "own", LOCAL),
            ("global", "%result", GLOBAL),
        ]);
        let (form, width, data) = match self.below(4) {
            0 => ("v2.b32", 2, "{%r2, %r3}".into()),
            1 => ("u8", 1, self.register()),
            _ => ("b32", 1, self.register()),
        };
        let (address, guard) = (self.address(base, words, width), self.guard());
        match verb {
            "ld" => format!("{address} {guard} ld.{space}.{form} {data}, [%a];"),
            _ => format!("{address} {guard} st.{space}.{form} [%a], {data};"),
        }
    }

    fn condition(&mut self) -> String {
        let (comparison, a, b) = (self.one_of(&COMPARISONS), self.register(), self.integer());
        format!("setp.{comparison} %p, {a}, {b};")
    }

    fn guard(&mut self) -> String {
        if self.below(3) == 1 { self.condition() + " @%p" } else { String::new() }
    }

    /// Threads wait for each other only where all of them come, which is when `is_whole`.
    fn statement(&mut self, depth: usize, is_whole: bool) {
        let (to, a) = (self.register(), self.register());
        let code = match self.below(14) {
            0 => format!("{} {to}, {a};", self.one_of(&UNARY)),
            1 => format!("{} {to}, {a}, {};", self.one_of(&BINARY), self.register()),
            2 => format!("fma.rn.f32 {to}, {a}, {}, {};", self.register(), self.register()),
            3 => format!("{} selp.b32 {to}, {a}, {}, %p;", self.condition(), self.integer()),
            4 | 5 => self.access("ld"),
            6 => self.access("st"),
            7 => {
                let (space, base) = self.one_of(&[("global", "%sums"), ("shared", "tile")]);
                let (address, op) = (self.address(base, 64, 1), self.one_of(&ATOMICS));
                format!("{address} atom.{space}.{op} {}, [%a], {a};", self.one_of(&[&to, "%i"]))
            }
            8 if is_whole => "bar.sync 0;".into(),
            9 if is_whole => {
                let (mode, by) = (self.one_of(&["bfly", "down", "idx"]), self.below(32));
                format!("shfl.sync.{mode}.b32 {to}, {a}, {by}, 31, -1;")
            }
            10 if is_whole => format!("{} vote.sync.ballot.b32 {to}, %p, -1;", self.condition()),
            11 if depth < 3 => return self.branch(depth),
            12 if depth < 3 => return self.repeat(depth, is_whole),
            _ => format!("{} {to}, {a}, {};", self.one_of(&BINARY[..14]), self.integer()),
        };
        writeln!(self.ptx, "{code}").unwrap();
    }

    fn body(&mut self, depth: usize, is_whole: bool) {
        (0..=self.below(5)).for_each(|_| self.statement(depth + 1, is_whole));
    }

    fn branch(&mut self, depth: usize) {
        self.labels += 1;
        let (label, condition) = (self.labels, self.condition());
        writeln!(self.ptx, "{condition} @%p bra other{label};").unwrap();
        self.body(depth, false);
        writeln!(self.ptx, "bra join{label};\nother{label}:").unwrap();
        (0..self.below(2)).for_each(|_| self.body(depth, false));
        writeln!(self.ptx, "join{label}:").unwrap();
    }

    /// A loop of up to eight turns.
    fn repeat(&mut self, depth: usize, is_whole: bool) {
        self.labels += 1;
        let (label, turns, counter) = (self.labels, self.integer(), self.register());
        let is_uniform = !turns.starts_with('%') || turns == "%b" || turns == "%n";
        writeln!(self.ptx, "and.b32 %c{depth}, {turns}, 7;\nturn{label}:").unwrap();
        self.body(depth, is_whole && is_uniform);
        let step = format!("add.s32 {counter}, {counter}, %n; sub.s32 %c{depth}, %c{depth}, 1;");
        writeln!(self.ptx, "{step} setp.ge.s32 %p, %c{depth}, 0; @%p bra turn{label};").unwrap();
    }
}

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let mut writer = Writer { choices: choices.iter(), ptx: START.into(), labels: 0 };
    let (grid, block) = (1 + writer.below(MOST_GRID as usize) as u32, writer.one_of(&BLOCKS));
    while writer.choices.len() > 0 {
        writer.statement(0, true);
    }
    let ptx = writer.ptx + END;
    let fail = |problem: &dyn std::fmt::Display| -> ! {
        panic!("{problem}, with {grid} blocks of {block:?}:{ptx}")
    };
    let kernel = Kernel::load(&ptx, None, &Reading::default()).unwrap_or_else(|error| fail(&error));
    let source =
        (0..GLOBAL).flat_map(|at| (at.wrapping_mul(0x9e37_79b9) >> (at % 29)).to_le_bytes());
    let source = Vec::from_iter(source);

    let run = |backend: Backend, change: fn(&mut Launch)| {
        let arguments = (0..3).map(|index| Argument::Buffer { index, offset: 0 }).collect();
        let mut launch = Launch::new([grid, 1, 1], block, arguments);
        change(&mut launch);
        let mut buffers = [source.clone(), source.clone(), source.clone()];
        let (simulator, mut printed) =
            (Simulator { backend, ..Simulator::default() }, String::new());
        let mut slices = buffers.each_mut().map(Vec::as_mut_slice);
        let report = kernel.launch(simulator, &launch, &mut slices, &mut printed);
        (buffers, report.unwrap_or_else(|error| fail(&error)).hazards.is_empty())
    };
    let (bytes, is_sound) = run(Backend::best(), |_| ());
    let require = |holds: bool, what: &str| holds || fail(&format!("{what} changes the result"));
    let (in_parallel, is_sound_there) = run(Backend::best(), |launch| launch.threads = 2);
    require(in_parallel == bytes && is_sound_there == is_sound, "a second thread");
    require(run(Backend::SCALAR, |launch| launch.is_checked = false).0 == bytes, "no check");
    if is_sound {
        // Only the bytes are compared, since a rewrite may show that an unwritten value plays no part.
        let (plain, _) = run(Backend::best(), |launch| launch.is_optimized = false);
        require(plain == bytes, "no optimization");
    }
});
