use mufu_numbers::Type::{self, Bf16, F16, F16x2, F32, F64};
use mufu_numbers::{Bucket, Digits, Float, LiteralError, Shown, Spread, parse};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn bits(text: &str, format: Type) -> u64 {
    parse(text, format, false).unwrap().bits
}

#[test]
fn every_spelling_of_a_value_is_read() {
    for (text, expected) in [
        ("0x3f800000", 0x3f80_0000),
        ("0f3F800000", 0x3f80_0000),
        ("0x1.8p3", 0x4140_0000),
        ("-0x1p-149", 0x8000_0001),
        ("-1.5", 0xbfc0_0000),
        ("−1.5", 0xbfc0_0000),
        ("+1E-3", 0x3a83_126f),
        ("1.5f", 0x3fc0_0000),
        ("-0", 0x8000_0000),
        ("-inf", 0xff80_0000),
        ("1e999999999999", 0x7f80_0000),
        ("NaN", 0x7fff_ffff),
        ("-nan(ind)", 0xffff_ffff),
        ("pi", 0x4049_0fdb),
        ("pi/2", 0x3fc9_0fdb),
        ("-100pi", 0xc39d_1463),
    ] {
        assert_eq!(bits(text, F32), expected, "{text}");
    }
    assert_eq!(bits("1", F16x2), 0x3c00_3c00);
    assert_eq!(bits("0.1", F64), 0.1_f64.to_bits());
    assert_eq!(parse("3f800000", F32, true).unwrap().bits, 0x3f80_0000);
    let digits = parse("0.01250e2", F32, false).unwrap().digits;
    assert_eq!(digits, Some(Digits { significant: 4, last_place: -3 }));
}

#[test]
fn a_value_is_rounded_once() {
    // Each is a hair from a tie, which an f64 on the way would lose.
    assert_eq!(bits("1.00000005960464477539062500000000001", F32), 0x3f80_0001);
    assert_eq!(bits("1.000000059604644775390625", F32), 0x3f80_0000);
    assert_eq!(bits("1.00048828125000000000000001", F16), 0x3c01);
    assert_eq!(bits("1.01171874999999999999999999", Bf16), 0x3f81);
    assert_eq!(bits("65519.99999999999999999999", F16), 0x7bff);
    assert_eq!(bits("0x1.000001000000000000000001p0", F32), 0x3f80_0001);
}

#[test]
fn what_is_no_value_is_refused() {
    for text in ["", "-", "1,5", "1.2.3", "0x", "0x.p1", "--1", "pie", "1e", "f", "nanny"] {
        assert_eq!(parse(text, F32, false), Err(LiteralError::Unreadable), "{text}");
    }
    assert_eq!(parse("0x3f800000", F16, false), Err(LiteralError::TooWide(F16)));
    assert_eq!(parse("-0x1", F32, false), Err(LiteralError::SignedBits));
    assert_eq!(parse("0x3f800000", F64, false), Err(LiteralError::OtherType(F32, F64)));
    assert_eq!(parse("1.5", F32, true), Err(LiteralError::NotHex));
}

#[test]
fn every_half_survives_printing() {
    for (format, float) in [(F16, Float::F16), (Bf16, Float::BF16)] {
        for half in (0..1 << 16).filter(|&half| !float.is_nan(half)) {
            assert_eq!(bits(&Shown { ty: format, bits: half }.decimal(), format), half);
            assert_eq!(float.at_rank(float.rank(half)), half);
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn general_rounding_agrees_with_the_cpu(significand in 0..1_u64 << 53, zeros in 0..53_u32, exponent in -220..100_i32) {
        let significand = significand >> zeros << zeros;
        let expected = (significand as f64 * 2_f64.powi(exponent)) as f32;
        prop_assert_eq!(Float::F32.round_scaled(false, significand, exponent), u64::from(expected.to_bits()));
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "[-+0-9a-fxpin.*/é]{0,12}") {
        if let (Ok(ours), Ok(theirs)) = (parse(&text, F32, false), text.parse::<f32>()) {
            prop_assert!(theirs.is_nan() || ours.bits == u64::from(theirs.to_bits()));
        }
    }
}

#[test]
fn ulps_are_those_of_the_true_values_binade() {
    assert_eq!(Float::F32.ulp(1.0), 2_f64.powi(-23));
    assert_eq!(Float::F32.ulp(0.999), 2_f64.powi(-24));
    assert_eq!(Float::F32.ulp(0.0), Float::F32.value(1));
}

#[test]
fn a_spread_puts_each_distance_in_its_bucket() {
    for ulps in [-9, -8, -5, -2, -1, 0, 1, 2, 3, 4, 5, 1 << 32] {
        let mut spread = Spread::default();
        spread.add(ulps, 1);
        let Bucket { from, to, .. } = spread.buckets().find(|bucket| bucket.count == 1).unwrap();
        assert!((from..=to).contains(&ulps), "{ulps}");
    }
}

#[test]
fn integers_and_small_floats_are_read_in_their_range() {
    let (s8, u64) = (Type::Signed { bits: 8 }, Type::Unsigned { bits: 64 });
    assert_eq!((bits("-128", s8), bits("18446744073709551615", u64)), (0x80, u64::MAX));
    assert_eq!(Shown { ty: s8, bits: 0x80 }.decimal(), "-128");
    for text in ["128", "1.5", "nan"] {
        assert_eq!(parse(text, s8, false), Err(LiteralError::NotInteger(s8)));
    }
    assert_eq!((bits("448", Type::E4m3x2), bits("-1.5", Type::E2m1x2)), (0x7e7e, 0xbb));
    assert_eq!(Shown { ty: Type::E4m3x2, bits: 0x7f01 }.decimal(), "0.001953125, nan");
}

#[test]
fn a_plain_decimal_reads_as_it_does_with_a_space_before_it() {
    // The space sends it the long way.
    let pieces = ["0", "00", "1", "5", "25", "65520", "16777217", ".", "-", "e", "E-", "+"];
    for seed in 0..50_000_u64 {
        let piece = |i| pieces[mufu_numbers::mix(seed * 8 + i) as usize % pieces.len()];
        let text: String = (0..1 + seed % 6).map(piece).collect();
        for ty in [Type::F16, Type::Bf16x2, Type::F32, Type::F64, Type::E4m3x2, Type::E2m1x2] {
            assert_eq!(parse(&text, ty, false), parse(&format!(" {text}"), ty, false), "{text}");
        }
    }
}
