//! Text as people save and print it: each file gives its values, or an error with its cause.

use mufu_files::array::{Reader, TextOptions};
use mufu_numbers::{Type, mix};

fn open(text: &str, ty: Type, options: TextOptions) -> Result<Reader, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Reader::open(file.path(), ty, options).map_err(|error| format!("{error:#}"))
}

/// An empty `column` is none.
fn read(text: &str, column: &str) -> Result<Vec<f32>, String> {
    let options = TextOptions { column: Some(column).filter(|it| !it.is_empty()), bare_hex: false };
    let (mut reader, mut values) = (open(text, Type::F32, options)?, Vec::new());
    while (values.len() as u64) < reader.layout.elements() {
        values.extend(reader.next_chunk().unwrap().iter().map(|&bits| f32::from_bits(bits as u32)));
    }
    Ok(values)
}

#[track_caller]
fn assert_read(cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(text, column)| (text, read(text, column)));
    let wrong: Vec<_> = results.filter(|(_, found)| *found != Ok(vec![0.5, -1.5])).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn assert_refused(cases: &[(&str, &str, &str)]) {
    let results = cases.iter().map(|(text, column, cause)| (text, cause, read(text, column)));
    let wrong: Vec<_> = results
        .filter(|(_, cause, found)| !found.as_ref().is_err_and(|error| error.contains(**cause)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn titles_and_headers_are_passed_over() {
    assert_read(&[
        ("Results\nx\n0.5\n-1.5\n", ""),
        ("Results\n\nangle\n0.5\n-1.5\n", ""),
        ("Results\nangle\n0.5\n-1.5\n", "angle"),
        ("Run 7, of 2026\nCUDA 12.4 on an H100\nangle\n=====\n0.5\n-1.5\n", ""),
        ("Run 7 of 2026\nt x\n0 0.5\n1 -1.5\n", "x"),
        ("Run 7 of 2026\nt x\n0 0.5\n1 -1.5\n", "2"),
        ("Test results\nt x\n0 0.5\n1 -1.5\n", "x"),
        ("Run 7 of 2026\n\n0.5\n-1.5\n", ""),
        ("Made with CUDA 12.4,,\n,,\nname,x,y\na,0.5,1\nb,-1.5,2\n", "2"),
        ("t,x\ns,rad\n0,0.5\n1,-1.5\n", "rad"),
        ("sep=;\nname;x\na;0,5\nb;-1,5\n", "x"),
        ("x,1/x\n2,0.5\n3,-1.5\n", "1/x"),
        ("#t,x\n0,0.5\n1,-1.5\n", "x"),
        ("#,x\n0,0.5\n1,-1.5\n", "x"),
        ("\"\",\"x\"\n\"1\",0.5\n\"2\",-1.5\n", ""),
        (",0,1\n0,7,0.5\n1,8,-1.5\n", "3"),
        ("n,\"angle\nin rad\"\n1,0.5\n2,-1.5\n", "angle in rad"),
        ("| n | x |\n|---|---|\n| 1 | 0.5 |\n| 2 | -1.5 |\n", "x"),
        ("Results\n\"\"\nangle\n0.5\n-1.5\n", ""),
        ("```csv\nx\n0.5\n-1.5\n```\n", ""),
        ("Inputs:\nvalue\n0.5\n-1.5\n", ""),
        ("#made 2026\nx\n0.5\n#note\n-1.5\n", ""),
        ("[rad]\n0.5\n-1.5\n", ""),
        ("########\n# angles\n########\n0.5\n#the second one\n-1.5 #last\n", ""),
        ("x = angle\nt,x\n0,0.5\n1,-1.5\n", "x"),
    ]);
}

#[test]
fn labels_may_hold_anything() {
    assert_read(&[
        ("name,x\n-a+,0.5\nb,-1.5\n", "x"),
        ("a;b,0.5\nc|d,-1.5\n", "2"),
        ("name,x\nrun # 1,0.5\n5\" disk,-1.5\n", "x"),
        ("name\tx\na, b\t0.5\nc; d\t-1.5\n", "x"),
        ("name x\n\"a b\"   0.5\n\"\"\t-1.5\n", "x"),
        ("name,x\ntotal loss,0.5\nmean error,-1.5\n", "x"),
        ("a,x\n1,0.5\ninf,-1.5\n", "x"),
        ("a,x\n1,0.5\n#N/A,-1.5\n", "x"),
        ("[0] 0.5\n[1] -1.5\n", "2"),
        ("1, \"0.5\"\n2, \"-1.5\"\n", "2"),
        ("x\nnp.float32(0.5)\nnp.float64(-1.5)\n", ""),
    ]);
}

#[test]
fn a_damaged_row_is_never_taken_for_a_heading_or_a_comment() {
    assert_refused(&[
        ("x\nfailed\n1\n", "", "line 2: `failed`"),
        ("Inputs\nvalue\n1\n", "", "line 2: `value` is not a value; if it is in the header"),
        ("t,x\ns,rad\n0,1\n", "2", "line 2: `rad` is not a value; if it is in the header"),
        ("error 5\n1\n2\n", "", "line 1: `error 5` has 2 columns"),
        ("n,x\na,1\n#b,2\n", "x", "line 3: `#b,2` may be a comment or a row"),
        ("n,x\na,1\n#b,NA\n", "x", "line 3: `#b,NA` may be a comment or a row"),
        ("n x\na 1\n#b inf\n", "x", "line 3: `#b inf` may be a comment or a row"),
        ("x\nnot measured\n1\n", "", "line 2"),
        ("x\noverflow at 5\n1\n", "", "line 2"),
        ("name,x\na,failed\nb,1\n", "2", "line 2: `failed`"),
        ("name,x\na\nb,1\nc,2\n", "2", "line 2: `a` has 1 columns"),
        ("a,NA\nb,1\n", "2", "line 1: `NA` is a missing value"),
        ("a,\nb,1\nc,2\n", "2", "line 1"),
        ("a 1 2\nb 2\nc 3\n", "2", "line 2: `b 2` has 2 columns"),
        ("t,x\nfailed,failed\n1,2\n", "2", "line 2"),
        ("\"\"\n1\n", "", "line 1: column 1 is empty"),
        ("O.5\n1\n", "", "line 1: `O.5`"),
        ("$5\n1\n", "", "line 1: `$5`"),
        ("-\n1\n", "", "line 1: `-`"),
        ("Err:502\n1\n", "", "line 1: `Err:502`"),
        ("–0.5\n1\n", "", "line 1: `–0.5` starts with a dash"),
        ("#NV\n1\n", "", "line 1: `#NV` is a spreadsheet's error"),
        ("########\n1\n", "", "line 1: `########`"),
        ("1\n########\n", "", "line 2: `########`"),
        ("1\n#¡VALOR!\n", "", "line 2: `#¡VALOR!`"),
        ("1\n#Error\n", "", "line 2: `#Error`"),
        ("t x\n1 #NV\n", "x", "line 2: `#NV`"),
        ("n,x\n#1,1\n#2,2\n", "x", "line 2: `#1,1` may be a comment or a row"),
        (",0\na,1\n", "2", "line 1: `,0` may be a header or a row"),
        ("n,x\n\"a,1\nb,2\n\"c,3\n", "x", "line 2: a quote is not closed"),
        ("1,5 2,5\n3,5 4,5\n", "1", "line 1: `1,5` has a comma"),
        ("n;x\n1;2,5\n2;1.234\n", "x", "line 3: the `.` in `1.234` may separate thousands"),
        ("1\n2\0\n", "", "this is not text"),
    ]);
}

#[test]
fn a_total_is_no_value() {
    assert_refused(&[
        ("n,x\n1,1\n2,2\nInsgesamt,3\n", "x", "line 4: `Insgesamt` may be a summary"),
        ("n,x\na,1\nb,2\nGrand total:,3\n", "x", "line 4: `Grand total:` is a summary"),
        ("n,x\n1,1\n2,2\n,3\n", "x", "line 4: it lacks the first cell"),
    ]);
}

#[test]
fn bits_are_suggested_only_for_bits() {
    assert_refused(&[
        ("3f800000\n", "", "add --bits"),
        ("x\n00800000\n", "", "add --bits"),
        ("4000000f\n", "", "add --bits"),
    ]);
    for text in ["name\nlabel\n", "x\n1\nface\n", "x\n1\na\n", "1\nfloat(2.5)\n"] {
        assert!(!read(text, "").unwrap_err().contains("--bits"), "{text}");
    }
    let as_bits = TextOptions { column: Some("1"), bare_hex: true };
    let error = open("a,b\n3f800000,0\n", Type::F32, as_bits).err().unwrap();
    assert!(error.contains("`a` may be a header or bits"), "{error}");
    let bf16 = |text| open(text, Type::Bf16, TextOptions::default()).map(|reader| reader.notes);
    assert!(bf16("4000\n3e80\n").unwrap_err().contains("add --bits"));
    assert!(bf16("4000\n4040\n").unwrap()[0].contains("add --bits"));
    assert_eq!(bf16("1e10\n1\n"), Ok(Vec::new()));
}

#[test]
fn a_field_of_a_log_is_read_among_other_lines() {
    let late = "warming up\n".repeat(200_000) + "x=0.5\nx=-1.5\n";
    assert_read(&[
        ("x = 0.5, y = 1.6\nx = -1.5, y = 2\n", "x"),
        ("computing x\nthreadIdx.x=3 max=4 x=0.5\n\"oops\n1/x=2 (x=-1.5)\nx == 3\n", "x"),
        ("x[0]=0.5; x[1]=0xbfc00000\n", "x"),
        ("f(x)=0.5 x=1\nf(x)=-1.5 x=2\n", "f(x)"),
        ("x = tensor(0.5)\nx = tensor(-1.5)\n", "x"),
        (&late, "x"),
    ]);
    assert_refused(&[
        ("x=1\nx=oops\n", "x", "line 2: `oops`"),
        ("x=1\nx= y=2\n", "x", "line 2: `x=` has no value"),
        ("x=0,5 y=1\n", "x", "line 1: `0,5` has a comma"),
        ("go\nt=0 x=0.5\n", "z", "no line has `z=`; line 2 has `t, x`"),
        ("go\nt=0 x=0.5\n", "", "--column"),
        ("x = 0.5, y = 1.6\nx = 1.5, y = 2\n", "", "--column"),
    ]);
}

#[test]
fn printed_arrays_are_read_whole_or_refused() {
    assert_read(&[
        ("[ 0.5 -1.5]", ""),
        ("[[ 5.e-01]\n\n [-1.5e+00]]\n", ""),
        ("array([ 0.5,\n       -1.5], dtype=float32)\n", ""),
        ("array([0.5, -1.5], shape=(2,),\n  dtype=dtype(bfloat16))\n", ""),
        ("inputs:\nx = tensor([0.5000, -1.5000], device='cuda:0', grad_fn=<ExpBackward0>)\n", "x"),
        ("tf.Tensor([ 0.5 -1.5], shape=(2,), dtype=float32)", ""),
        ("[np.float32(0.5), np.float32(-1.5)]", ""),
        ("tensor(0.5, device='cuda:0')\ntensor(-1.5, device='cuda:0')\n", ""),
        ("[\n  0.5,\n  -1.5,\n]\n", ""),
        ("{0.5f, -1.5f};", ""),
    ]);
    assert_refused(&[
        ("[0. 1. ... 8. 9.]", "", "line 1: `...` stands for values that were left out"),
        ("tensor([[1., 2.],\n  ...,\n  [3., 4.]])", "", "line 2: `...`"),
        ("[1 2\n 3", "", "line 2: the array is cut off"),
        ("[1 2]\n[3 4]\n", "", "line 2: `[` follows the array"),
        ("[1, , 2]", "", "missing before a comma"),
        ("[1,5 2,5]", "", "write a decimal point"),
        ("[1 -- 2]", "", "`--`"),
        ("[1 2 3\n 4 5 6]", "2", "no column `2`"),
        ("[]", "", "holds no value"),
    ]);
}

#[test]
fn skipped_lines_are_noted() {
    let notes = |text, column| {
        open(text, Type::F32, TextOptions { column, bare_hex: false }).unwrap().notes.concat()
    };
    assert_eq!(notes("x\n1\n\n# end\n", None), "skipped line 1 `x`, line 4 `# end`");
    assert_eq!(notes("x\n1\n", Some("x")), "");
    assert!(notes("a\nb\nc\nd\ne\nx=1\n", Some("x")).ends_with("line 3 `c` and 2 more"));
}

#[test]
fn a_long_file_keeps_every_value_and_line_number() {
    let count = 1_200_000;
    let text: String = (0..count).map(|i| format!("\"{i}\",\"{i}.5\"\r\n")).collect();
    assert!(read(&text, "2").unwrap().into_iter().eq((0..count).map(|i| i as f32 + 0.5)));
    assert!(read(&(text + "1,?"), "2").unwrap_err().contains("line 1200001: `?`"));
    assert!(read(&"1".repeat(17 << 20), "").unwrap_err().contains("over the limit of 16 MB"));
}

#[test]
fn scrambled_text_gives_values_or_a_reason() {
    let pieces = [
        "1", "0.5", "x", "é", "\"", "\"\"", ",", ";", " ", "\t", "|", "#", "\n", "\n", "\r", "[",
        "]", "(", ")", "=", "tensor", "\u{feff}", "\u{a0}", "0",
    ];
    for seed in 0..3000_u64 {
        let piece = |i| pieces[mix(seed * 64 + i) as usize % pieces.len()];
        let text: String = (0..1 + seed % 14).map(piece).collect();
        match read(&text, ["", "x", "2"][seed as usize % 3]) {
            Ok(values) => assert!(values.len() <= text.matches(['0', '1']).count(), "{text:?}"),
            Err(error) => assert!(error.contains("line ") || error.contains("no value"), "{error}"),
        }
    }
}
