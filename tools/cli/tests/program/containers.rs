//! `.npz`, `.safetensors`, and the types that NumPy lacks.

use serde_json::{Value, json};

use crate::{Folder, little, npy};

/// The values that `make.py` saves in each file, in the shape (2, 4).
const X: [f32; 8] = [1.0, 2.0, 4.0, 8.0, 0.5, 0.25, -1.0, -2.0];

fn with_samples() -> Folder {
    let folder = Folder::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/containers");
    for entry in std::fs::read_dir(samples).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
    }
    folder
}

/// The header and the data of a `.safetensors` file.
fn tensors(folder: &Folder, file: &str) -> (Value, Vec<u8>) {
    let bytes = folder.read(file);
    let (size, rest) = bytes.split_first_chunk().unwrap();
    let (header, data) = rest.split_at(u64::from_le_bytes(*size) as usize);
    (serde_json::from_slice(header).unwrap(), data.into())
}

#[test]
fn an_array_is_picked_by_name_unless_it_is_alone() {
    let folder = with_samples();
    for input in ["two.npz:x", "one.npz", "one.npz:arr_0", "three.safetensors:x"] {
        folder.run(&format!("eval rcp --input {input} --output y.safetensors")).expect(0, "");
        let header = json!({"y": {"dtype": "F32", "shape": [2, 4], "data_offsets": [0, 32]}});
        assert_eq!(tensors(&folder, "y.safetensors"), (header, little(X.map(f32::recip))));
    }
    folder.run("diff rcp --input two.npz:x --observed y.safetensors").expect(0, "all 8");
    // A difference makes `diff` read the files a second time.
    folder.run("diff sqrt --input two.npz:x --observed three.safetensors:y").expect(1, "7 of 8");
    folder.run("eval rcp --input two.npz").expect(2, "write two.npz:NAME, with one of `x`, `y`");
    folder.run("eval rcp --input three.safetensors:z").expect(2, "no array is named `z`");
}

#[test]
fn bf16_keeps_its_type() {
    let folder = with_samples();
    for input in ["bfloat16.npy", "three.safetensors:layer.0:h"] {
        for operation in ["tanh.approx.bf16", "tanh.approx.bf16x2"] {
            let command = format!("eval {operation} --input {input} --output h.safetensors:h");
            folder.run(&command).expect(0, "");
            let (header, data) = tensors(&folder, "h.safetensors");
            assert_eq!(
                header["h"],
                json!({"dtype": "BF16", "shape": [2, 4], "data_offsets": [0, 16]})
            );
            // What the unit gives for tanh(1) and tanh(2).
            assert_eq!(data[..4], [0x42, 0x3f, 0x76, 0x3f]);
        }
    }
}

#[test]
fn fp8_keeps_its_type() {
    let folder = with_samples();
    for (ty, file, dtype) in
        [("e4m3x2", "float8_e4m3fn.npy", "F8_E4M3"), ("e5m2x2", "float8_e5m2.npy", "F8_E5M2")]
    {
        folder.run(&format!("eval cvt.rn.f16x2.{ty} --input {file} --output h.npy")).expect(0, "");
        let halves = [0x3c, 0x40, 0x44, 0x48, 0x38, 0x34, 0xbc, 0xc0].map(|high| [0, high]);
        assert_eq!(folder.read("h.npy"), npy("<f2", false, "2, 4, ", halves.as_flattened()));

        let narrow =
            format!("eval cvt.rn.satfinite.{ty}.f16x2 --input h.npy --output q.safetensors:q");
        folder.run(&narrow).expect(0, "");
        let (header, data) = tensors(&folder, "q.safetensors");
        assert_eq!(header["q"], json!({"dtype": dtype, "shape": [2, 4], "data_offsets": [0, 8]}));
        assert_eq!(data, folder.read(file)[128..]);
        let check = format!("diff cvt.rn.f16x2.{ty} --input q.safetensors --observed h.npy");
        folder.run(&check).expect(0, "all 4");
    }
    folder.run("eval cvt.rn.f16x2.e4m3x2 --input float8_e5m2.npy").expect(2, "is float8_e5m2");
}

#[test]
fn a_view_is_offered_only_between_equal_widths() {
    let folder = with_samples();
    let run = folder.run("eval tanh.approx.bf16 --input two.npz:x");
    assert!(!run.stderr.contains("view"), "{}", run.stderr);
    run.expect(2, "the dtype is float32, but the operation takes bf16; cast values with .astype(ml_dtypes.bfloat16)");
    folder.run("eval tanh.approx.f16 --input bfloat16.npy").expect(2, ".view(numpy.uint16)");
    folder.run("eval expf --input bfloat16.npy").expect(2, "give --type bf16");
}

#[test]
fn other_formats_get_a_line_of_python() {
    let folder = with_samples();
    folder.write("x.pt", "1\n");
    folder.run("eval rcp --input x.pt").expect(2, r#"torch.load("x.pt")"#);
    folder.run("eval rcp --input x.pt:weight").expect(2, r#"torch.load("x.pt")"#);
    for (file, python) in [("y.pt", "torch.save("), ("y.NPZ", "numpy.savez("), ("y.h5", "h5py")] {
        folder.run(&format!("eval rcp --input one.npz --output {file}")).expect(2, python);
        assert!(!folder.path(file).exists());
    }
}

#[test]
fn damaged_containers_are_refused_and_full_ones_kept() {
    let folder = with_samples();
    let (archive, three) = (folder.read("two.npz"), folder.read("three.safetensors"));
    let mut flipped = archive.clone();
    flipped[archive.windows(32).position(|bytes| bytes == little(X)).unwrap()] ^= 1;
    for (file, contents, message) in [
        ("a.npz", &flipped[..], "damaged"),
        ("a.npz", &archive[..200], "cut off"),
        ("a.safetensors", &three[..three.len() - 1], "cut off after 79 of its 80"),
        ("a.safetensors", &three[..20], "cut off in its header"),
        ("a.safetensors", b"\x02\0\0\0\0\0\0\0{[", "the header is damaged"),
    ] {
        folder.write(file, contents);
        folder.run(&format!("eval rcp --input {file}:x")).expect(2, message);
    }
    folder.run("eval rcp --input one.npz --output three.safetensors:y").expect(2, "would be lost");
    assert_eq!(folder.read("three.safetensors"), three);
}
