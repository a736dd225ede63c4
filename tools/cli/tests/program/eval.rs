use std::process::Stdio;

use mufu::{cuda, ptx};

use crate::{Folder, little, npy};

#[test]
fn values_may_be_negative_and_come_before_flags() {
    let found = Folder::new().json("eval sin -inf -1e-3 -100pi 0f3F800000 --threads 1", 0);
    let result = |i: usize| &found["evaluations"][i]["results"][0];
    assert_eq!(result(0)["result"]["value"], "nan");
    assert_eq!(found["evaluations"][2]["operands"][0]["bits"], "0xc39d1463");
    assert_eq!(result(3)["result"]["bits"], "0x3f576aa3");
    assert_eq!(result(3)["correctly_rounded"]["bits"], "0x3f576aa4");
    assert_eq!(result(3)["ulps_from_rounded"], -1);
}

#[test]
fn list_and_explain_print_what_was_asked() {
    let folder = Folder::new();
    assert_eq!(
        folder.json("list", 0)["operations"].as_array().unwrap().len(),
        mufu::operations().count()
    );
    assert_eq!(
        folder.run("list").expect(0, "MUFU.RCP64H").matches("not checked on a card").count(),
        2
    );
    folder.run("eval rro.sin 1").expect(0, "not checked on a card");
    assert_eq!(folder.json("explain sin 1", 0)["stages"][2]["row"], 40);
    folder.run("explain div.full.f32 1").expect(2, "needs 2 value(s)");
}

#[test]
fn an_npy_keeps_its_dtype_shape_and_order() {
    let folder = Folder::new();
    let x = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0];
    let big = |values: [f32; 6]| values.map(f32::to_be_bytes).concat();
    for (dtype, fortran) in [(">f4", true), (">u4", false)] {
        folder.write("x.npy", npy(dtype, fortran, "2, 3, ", &big(x)));
        folder.run("eval __expf --input x.npy --output y.npy").expect(0, "");
        assert_eq!(
            folder.read("y.npy"),
            npy(dtype, fortran, "2, 3, ", &big(x.map(cuda::fast_expf)))
        );
    }

    // The same matrix in the two orders, so every quotient is x / x.
    folder.write("f.npy", npy("<f4", true, "2, 3", &little([1.0, 4.0, 2.0, 5.0, 3.0, 6.0])));
    folder.run("eval div.full.f32 --input f.npy --input x.npy --output y.bin").expect(0, "");
    assert_eq!(folder.read("y.bin"), little(x.map(|x| ptx::div_full_f32(x, x))));

    folder.write("h.npy", npy("<u2", false, "", &[0x80, 0x3f]));
    assert_eq!(
        folder.run("eval ex2.approx.ftz.bf16 --input h.npy --bits").expect(0, ""),
        "0x4000\n"
    );
    folder.write("d.bin", 3.0_f64.to_le_bytes());
    folder.run("eval rcp.approx.ftz.f64 --input d.bin --output d.bin").expect(0, "");
    assert_eq!(folder.read("d.bin"), ptx::rcp_approx_ftz_f64(3.0).to_le_bytes());
}

#[test]
fn text_is_read_as_people_save_it() {
    let folder = Folder::new();
    let utf16: Vec<_> =
        "\u{feff}x\r\n1\r\n-2.5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, options) in [
        (&b"1\n-2.5"[..], ""),
        (b"\xef\xbb\xbf1\r\n\r\n# note\r\n -2.5f # last\r\n", ""),
        (&utf16, ""),
        (b"Run 7 of 2026\n\nangle (\xb0)\r1\r-2.5\r", ""),
        (b"1,\n-2.5,\n", ""),
        (b"# t x\n0 1.000e+00\n1 -2.500e+00\n", " --column x"),
        (b"\"note, long\",X\n\"a, b\",\"1\"\n,-2.5\n,\n", " --column x"),
        (b"id;x\n7;1\n8;-2,5\n", " --column 2"),
        (b"3f800000\nc0200000\n", " --bits"),
    ] {
        folder.write("x.csv", text);
        folder.run(&format!("eval sin --input x.csv --output y.bin{options}")).expect(0, "");
        assert_eq!(folder.read("y.bin"), little([1.0, -2.5].map(cuda::fast_sinf)), "{text:?}");
    }
}

#[test]
fn bad_files_are_named_and_nothing_is_lost() {
    let folder = Folder::new();
    folder.write("y.npy", "precious");
    for (file, contents, message) in [
        (
            "a.npy",
            npy("<f8", false, "1,", &[0; 8]),
            "a.npy: the dtype is float64, but the operation takes f32; cast",
        ),
        ("a.npy", npy("<f4", false, "3,", &[0; 9]), "cut off after 2 of its 3"),
        ("a.npy", npy("<f4", false, "3,", &[])[..40].into(), "cut off in its header"),
        ("a.npy", npy("<f4", false, "99999999999, 99999999999", &[]), "impossibly large"),
        ("a.npy", npy("<f4", false, &"(".repeat(50), &[]), "nested"),
        ("a.bin", vec![0; 7], "7 bytes are not whole 4-byte words"),
        ("a.txt", "1\n2\nthree\n".into(), "a.txt: line 3: `three`"),
        ("a.txt", "1.2.3\n4\n".into(), "line 1: `1.2.3`"),
        ("a.txt", "1\n#NUM!\n".into(), "line 2: `#NUM!`"),
        ("a.txt", "1,5\n2,5\n".into(), "decimal mark"),
        ("a.txt", "x y\n1 2\n".into(), "pick one with --column"),
        ("a.txt", "1\n2 3\n".into(), "line 2: `2 3` has 2 columns"),
        ("a.txt", "n/a\n1\n".into(), "line 1: `n/a`"),
        ("a.txt", "x\n\"\"\n1\n".into(), "line 2: column 1 is empty"),
        ("a.txt", "".into(), "holds no value"),
        ("a.txt", "bf800000\n".into(), "add --bits"),
    ] {
        folder.write(file, contents);
        folder.run(&format!("eval sin --input {file} --output y.npy")).expect(2, message);
    }
    folder.write("a.txt", "id,x\n1,2\nTotal,2\n");
    folder.run("eval sin --input a.txt --column x").expect(2, "line 3: `Total` is a summary");
    folder.write("a.txt", "1\n2\n");
    folder.write("a.bin", [0; 4]);
    folder
        .run("eval __powf --input a.txt --input a.bin --output y.npy")
        .expect(2, "a.txt has 2 values, but a.bin has 1");
    folder
        .run("eval __sincosf --input a.txt --output y.npy --output none/c.npy")
        .expect(2, "cannot write none/c.npy");
    assert_eq!(folder.read("y.npy"), b"precious");
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 4);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    folder.write("x.bin", vec![0x3f; 1 << 20]);
    let mut command = folder.command("eval sin --input x.bin");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn an_f64s_correctly_rounded_result_has_all_53_bits() {
    let folder = Folder::new();
    let result = &folder.json("eval rsqrt.approx.ftz.f64 2", 0)["evaluations"][0]["results"][0];
    assert_eq!(result["correctly_rounded"]["value"], "0.7071067811865476");
    assert_ne!(result["ulps_from_rounded"], 0);

    folder.write("x.txt", "2");
    for (observed, rounded) in [("0.7071067811865476", true), ("0.7071067811865475", false)] {
        folder.write("y.txt", observed);
        let finding = folder.json("diff rsqrt.approx.ftz.f64 --input x.txt --observed y.txt", 1);
        assert_eq!(finding["correctly_rounded"], rounded);
    }
}

#[test]
fn completions_name_the_commands_and_their_options() {
    let folder = Folder::new();
    folder.run("completions bash").expect(0, "--fast-math");
    folder.run("completions cmd").expect(2, "possible values: bash");
}
