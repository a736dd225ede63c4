//! The integer instructions against exact integers.

use mufu::Simulator;
use mufu_replay::{Function, Options, Type, instruction_ptx};

/// An instruction's exact result, before it is cut to its type, from its operands and their width.
type Exact = fn([i128; 4], u32) -> Option<i128>;

const ALL: &str = "u16 s16 u32 s32 u64 s64";
const WORDS: &str = "u32 s32 u64 s64";
const SIGNED: &str = "s16 s32 s64";

fn bit(x: i128, place: i128) -> i128 {
    x >> place.min(127) & 1
}

fn from_bits(width: u32, bit: impl Fn(i128) -> i128) -> Option<i128> {
    Some((0..width).map(|place| bit(place.into()) << place).sum())
}

/// The high half of a product, which may need 129 bits, by way of the first factor's halves.
fn high(a: i128, b: i128, width: u32) -> i128 {
    let half = width / 2;
    ((a >> half) * b + (((a & ((1 << half) - 1)) * b) >> half)) >> half
}

const INSTRUCTIONS: [(&str, &str, Exact); 30] = [
    ("add", ALL, |[a, b, ..], _| Some(a + b)),
    ("sub", ALL, |[a, b, ..], _| Some(a - b)),
    ("add.sat", "s32", |[a, b, ..], _| Some((a + b).clamp(-1 << 31, (1 << 31) - 1))),
    ("sub.sat", "s32", |[a, b, ..], _| Some((a - b).clamp(-1 << 31, (1 << 31) - 1))),
    ("mul.lo", ALL, |[a, b, ..], _| Some(a.wrapping_mul(b))),
    ("mul.hi", ALL, |[a, b, ..], width| Some(high(a, b, width))),
    ("mul.wide", "u16 s16 u32 s32", |[a, b, ..], _| Some(a * b)),
    ("mad.lo", ALL, |[a, b, c, _], _| Some(a.wrapping_mul(b).wrapping_add(c))),
    ("mad.hi", ALL, |[a, b, c, _], width| Some(high(a, b, width) + c)),
    ("mad.wide", "u16 s16 u32 s32", |[a, b, c, _], _| Some(a * b + c)),
    ("mul24.hi", "u32", |[a, b, ..], _| Some((a % (1 << 24) * (b % (1 << 24))) >> 16)),
    ("sad", ALL, |[a, b, c, _], _| Some((a - b).abs() + c)),
    ("div", ALL, |[a, b, ..], _| a.checked_div(b)),
    ("rem", ALL, |[a, b, ..], _| a.checked_rem(b)),
    ("abs", SIGNED, |[a, ..], _| Some(a.abs())),
    ("neg", SIGNED, |[a, ..], _| Some(-a)),
    ("min", ALL, |[a, b, ..], _| Some(a.min(b))),
    ("max", ALL, |[a, b, ..], _| Some(a.max(b))),
    ("setp.le", ALL, |[a, b, ..], _| Some((a <= b).into())),
    ("xor", "b16 b32 b64", |[a, b, ..], _| Some(a ^ b)),
    ("shl", "b16 b32 b64", |[a, b, ..], _| Some(a << b.min(64))),
    ("shr", ALL, |[a, b, ..], _| Some(a >> b.min(64))),
    ("shf.r.clamp", "b32", |[a, b, c, _], _| Some((b << 32 | a) >> c.min(32))),
    ("popc", "b32 b64", |[a, ..], _| Some(a.count_ones().into())),
    ("clz", "b32 b64", |[a, ..], width| Some((a.leading_zeros() + width - 128).into())),
    ("brev", "b32 b64", |[a, ..], width| from_bits(width, |i| bit(a, i128::from(width) - 1 - i))),
    ("bfind", WORDS, |[a, ..], _| Some(a.max(!a).checked_ilog2().map_or(-1, i128::from))),
    ("bfe", "u32", |[a, b, c, _], width| {
        from_bits(width, |i| if i < c % 256 { bit(a, b % 256 + i) } else { 0 })
    }),
    ("bfi", "b32", |[a, b, c, d], width| {
        let field = c % 256..c % 256 + d % 256;
        from_bits(width, |i| if field.contains(&i) { bit(a, i - field.start) } else { bit(b, i) })
    }),
    ("dp4a.u32", "u32", |[a, b, c, _], _| {
        Some(c + [0, 8, 16, 24].iter().map(|at| (a >> at & 255) * (b >> at & 255)).sum::<i128>())
    }),
];

/// The value in the low bits of a word.
fn value(word: u64, ty: Type) -> i128 {
    let unused = 128 - 8 * ty.size();
    match ty.to_string().starts_with('s') {
        true => i128::from(word) << unused >> unused,
        false => (u128::from(word) << unused >> unused) as i128,
    }
}

#[test]
fn each_gives_the_exact_result_cut_to_its_type() {
    let mut state = 1_u64;
    let mut word = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let near_power =
            (1_u64 << [0, 5, 6, 15, 31, 63][(state >> 40) as usize % 6]) - 1 + (state >> 50) % 3;
        [state ^ state >> 32, near_power, near_power.wrapping_neg(), state >> 20 & 63]
            [(state >> 62) as usize]
    };
    for (name, types, exact) in INSTRUCTIONS {
        for opcode in types.split(' ').map(|ty| format!("{name}.{ty}")) {
            let (ptx, signature) = instruction_ptx(&opcode).unwrap();
            let mut options = Options::default();
            options.signature = Some(signature.clone());
            let function = Function::load(&ptx, &options).unwrap();
            let (types, result) = (&signature.operands, signature.results[0]);
            for _ in 0..2000 {
                let words = [(); 4].map(|()| word());
                let bytes = words.map(u64::to_le_bytes);
                let operands: Vec<_> =
                    types.iter().zip(&bytes).map(|(ty, x)| &x[..ty.size()]).collect();
                let mut y = [0; 8];
                function
                    .map(Simulator::default(), &operands, &mut [&mut y[..result.size()]])
                    .unwrap();
                let values =
                    std::array::from_fn(|i| types.get(i).map_or(0, |&ty| value(words[i], ty)));
                if let Some(exact) = exact(values, 8 * types[0].size() as u32) {
                    let found = value(u64::from_le_bytes(y), result);
                    assert_eq!(found, value(exact as u64, result), "{opcode} of {values:x?}");
                }
            }
        }
    }
}
