//! The specification against a card's results, and the vector code against both.

use std::io::Read;

use mufu::Backend;
use mufu_tensor::Architecture::{Ada, Ampere, Hopper};
use mufu_tensor::Format::{self, Bf16, E4m3, E5m2, F16, F32, Tf32};
use mufu_tensor::{Arithmetic, Integer, IntegerRule, LINES, Room, Strip};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FORMATS: [Format; 6] = [E4m3, E5m2, F16, Bf16, Tf32, F32];

/// Checks one instruction on every back end. `element` gives those of A and of B, by their side, line and k.
fn check(
    arithmetic: Arithmetic,
    depth: usize,
    element: impl Fn(usize, usize, usize) -> u32,
    c: &[[u32; LINES]],
) -> Vec<[u32; LINES]> {
    let bits = arithmetic.factor_bits() as usize;
    let mut specified = c.to_vec();
    for (index, sum) in specified.as_flattened_mut().iter_mut().enumerate() {
        let factors = Vec::from_iter(
            (0..depth).map(|k| [element(0, index % LINES, k), element(1, index / LINES, k)]),
        );
        *sum = arithmetic.dot(&factors, *sum);
    }
    for backend in Backend::available() {
        let [a, b] = [0, 1].map(|side| {
            let mut strip = Strip::default();
            let words = strip.refill(depth * bits / 32);
            for (k, line) in
                (0..depth).flat_map(|k| (0..[LINES, c.len()][side]).map(move |line| (k, line)))
            {
                words[k * bits / 32][line] |= element(side, line, k) << (k * bits % 32);
            }
            arithmetic.prepare(backend, side, &mut strip);
            strip
        });
        let mut sums = c.to_vec();
        arithmetic.multiply(backend, &a, &b, &mut sums, &mut Room::default());
        assert_eq!(sums, specified, "{arithmetic:?} on {backend}");
    }
    specified
}

/// Its shape, and its elements.
fn recorded(name: &str) -> ([usize; 3], Vec<u32>) {
    let (mut archive, mut bytes) = (archive(), Vec::new());
    archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    let (shape, size) =
        ([0, 1, 2].map(|axis| file.shape()[axis] as usize), file.dtype().num_bytes().unwrap());
    let elements = bytes[bytes.len() - size * file.len() as usize..].chunks(size);
    (
        shape,
        elements
            .map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
            .collect(),
    )
}

fn archive() -> zip::ZipArchive<std::fs::File> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/tensor/products.npz");
    zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap()
}

/// The forms that the assembler makes sequences of are tested from their PTX, with the Python package.
#[test]
fn hoppers_recorded_products_are_equal_on_every_back_end() {
    let (archive, mut results) = (archive(), 0);
    let names = Vec::from_iter(archive.file_names().map(|name| name.unwrap().to_string()));
    for form in names.iter().filter_map(|name| name.strip_suffix(":a.npy")) {
        let parts = Vec::from_iter(form.split('.'));
        let format = |name: &str| FORMATS.into_iter().find(|format| format.to_string() == name);
        let [Some(sum), Some(left), Some(right)] = [2, 3, 4].map(|index| format(parts[index]))
        else {
            continue;
        };
        if parts[0] == "mma" && left.bits() == 8 {
            continue;
        }
        let arithmetic = Arithmetic::Floats(Hopper.rule(left, right, sum).unwrap());
        let [([batch, m, depth], a), ([.., n], b), (_, c), (_, d)] =
            ["a", "b", "c", "d"].map(|matrix| recorded(&format!("{form}:{matrix}")));
        for first_row in (0..batch * m).step_by(LINES) {
            let columns =
                |all: &[u32]| {
                    Vec::from_iter((0..n).map(|column| {
                        std::array::from_fn(|row| all[(first_row + row) * n + column])
                    }))
                };
            let element = |side, line, k| {
                if side == 0 {
                    a[(first_row + line) * depth + k]
                } else {
                    b[(first_row / m * depth + k) * n + line]
                }
            };
            // The tf32 of `wgmma` was recorded as two instructions in a row.
            let own = depth.min(256 / left.bits() as usize);
            let step = |sums: Vec<_>, start: usize| {
                check(arithmetic, own, |side, line, k| element(side, line, start + k), &sums)
            };
            assert_eq!((0..depth).step_by(own).fold(columns(&c), step), columns(&d), "{form}");
            results += LINES * n;
        }
    }
    assert_eq!(results, 90_112);
}

#[test]
fn the_generations_differ_in_their_batches_and_in_what_they_keep() {
    let results = |factors: &[[u32; 2]], c: f32| {
        [Ampere, Ada, Hopper]
            .map(|each| f32::from_bits(each.rule(F16, F16, F32).unwrap().dot(factors, c.to_bits())))
    };
    let (one, small) = ([0x3c00, 0x3c00], [0x0800, 0x0c00]);
    // The small product is 2^-25.
    assert_eq!(results(&[one, small], -1.0), [0.0, 0.0, 2.0_f32.powi(-25)]);
    // This one is 2^-26. It comes in a batch of its own only where a batch has 8.
    let late = [&[one; 8][..], &[[0x0800; 2]]].concat();
    assert_eq!(results(&late, -8.0), [2.0_f32.powi(-26), 2.0_f32.powi(-26), 0.0]);
    assert_eq!(
        [Ampere.rule(E4m3, E4m3, F32), Hopper.rule(Bf16, Bf16, F16), Hopper.rule(F16, Bf16, F32)],
        [None; 3]
    );
}

#[test]
fn an_explanation_has_what_each_term_keeps() {
    let rule = Hopper.rule(F16, F16, F32).unwrap();
    let [batch] = &rule.explain(&[[0x3c00, 0x3c00], [0x0a00, 0x8c00]], 0.5_f32.to_bits())[..]
    else {
        panic!()
    };
    let last_place = 2_f64.powi(-25);
    let terms = Vec::from_iter(batch.terms.iter().map(|term| [term.exact, term.kept]));
    assert_eq!(terms, [[0.5; 2], [1.0; 2], [-1.5 * last_place, -last_place]]);
    assert_eq!(
        (batch.unit, batch.sum, batch.result),
        (Some(-25), 1.5 - last_place, 1.5_f32.to_bits() - 1)
    );
}

fn arithmetics() -> Vec<Arithmetic> {
    use Integer::*;
    let mut all = Vec::new();
    for (a, b) in FORMATS.into_iter().flat_map(|a| FORMATS.map(|b| (a, b))) {
        let rules = [Ampere, Ada, Hopper].map(|each| [F16, F32].map(|sum| each.rule(a, b, sum)));
        all.extend(rules.as_flattened().iter().flatten().copied().map(Arithmetic::Floats));
    }
    for (factors, is_exclusive) in
        [([S8, U8], false), ([U4, S4], false), ([B1; 2], false), ([B1; 2], true)]
    {
        all.extend([false, true].map(|saturates| {
            Arithmetic::Integers(IntegerRule { factors, is_exclusive, saturates })
        }));
    }
    all
}

/// One matrix's elements: random where `varying` is set, and otherwise alike. Some are zero, infinite or NaN.
fn elements() -> impl Strategy<Value = Vec<u32>> {
    let varying =
        prop::sample::select(vec![0x3fff, 0x807f_ffff, 0x81ff_ffff, 0x8fff_ffff, u32::MAX]);
    let common = prop_oneof![
        any::<u32>(),
        (0_u32..256).prop_map(|exponent| exponent << 23 | 0x7f_ffff),
        Just(0x3fff_ffff)
    ];
    let special = prop::sample::select(vec![
        0,
        0,
        1 << 31,
        0xff80_0000,
        0x7c00_0000,
        0x7fff_ffff,
        0xff7f_ffff,
    ]);
    (varying, common, special, 0..12_u32, any::<u64>()).prop_map(
        |(varying, common, special, rarity, seed)| {
            let element = |index: u64| {
                let mixed = (seed ^ index.wrapping_mul(0x9e37_79b9_7f4a_7c15))
                    .wrapping_mul(0xbf58_476d_1ce4_e5b9);
                let random = (mixed ^ mixed >> 29).wrapping_mul(0x94d0_49bb_1331_11eb);
                if random.leading_zeros() >= rarity {
                    special
                } else {
                    common ^ (random >> 16) as u32 & varying
                }
            };
            (0..256 * LINES as u64).map(element).collect()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(29), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_vector_code_equals_the_specification(
        arithmetic in prop::sample::select(arithmetics()),
        line_bits in prop::sample::select(vec![128, 256]),
        factors in [elements(), elements()],
        sums in elements(),
    ) {
        let bits = arithmetic.factor_bits();
        let c = Vec::from_iter(sums[..LINES * LINES].iter().map(|sum| sum >> (32 - arithmetic.sum_bits())));
        let element = |side: usize, line: usize, k: usize| factors[side][k * LINES + line] >> (32 - bits);
        check(arithmetic, (line_bits / bits) as usize, element, c.as_chunks().0);
    }
}
