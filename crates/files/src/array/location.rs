//! What the name of an array says: its file, the file's kind, and its name in the file.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::text::excerpt;

/// The names of a file's arrays that a message lists.
const LISTED_NAMES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Npy,
    Npz,
    Safetensors,
    Bin,
    Text,
}

pub(super) struct Location {
    pub file: PathBuf,
    pub kind: Kind,
    /// The `NAME` of `FILE:NAME`.
    pub name: Option<String>,
}

/// Whether a file of this name is a NumPy array, which can keep Fortran order.
pub fn is_npy(path: &Path) -> bool {
    Location::of(path).kind == Kind::Npy
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl Location {
    pub fn of(path: &Path) -> Self {
        let text = path.to_str().filter(|_| !path.exists()).unwrap_or_default();
        let holds_names = |file: &str| {
            let extension = extension(file.as_ref());
            matches!(&*extension, "npz" | "safetensors") || Foreign::of(&extension).is_some()
        };
        let colon = text.match_indices(':').find(|&(at, _)| holds_names(&text[..at]));
        let (file, name) = match colon {
            Some((at, _)) => (Path::new(&text[..at]), Some(text[at + 1..].into())),
            None => (path, None),
        };
        let kind = match &*extension(file) {
            "npy" => Kind::Npy,
            "npz" => Kind::Npz,
            "safetensors" => Kind::Safetensors,
            "bin" => Kind::Bin,
            _ => Kind::Text,
        };
        Self { file: file.into(), kind, name }
    }

    /// The array that is meant, among those that the file holds.
    pub fn choose<'a>(&self, names: &'a [String]) -> Result<&'a str> {
        let listed = || {
            let shown: Vec<_> = names.iter().take(LISTED_NAMES).map(|it| excerpt(it)).collect();
            shown.join(", ") + if names.len() > LISTED_NAMES { " and more" } else { "" }
        };
        match (&self.name, names) {
            (_, []) => bail!("it holds no array"),
            (None, [only]) => Ok(only),
            (None, _) => bail!(
                "it holds {} arrays; write {}:NAME, with one of {}",
                names.len(),
                self.file.display(),
                listed()
            ),
            (Some(name), _) => match names.iter().find(|it| *it == name) {
                Some(name) => Ok(name),
                None => bail!("no array is named {}; it holds {}", excerpt(name), listed()),
            },
        }
    }

    /// Refuses a binary format that would otherwise be read as text.
    pub fn check_readable(&self) -> Result<()> {
        let (extension, file) = (extension(&self.file), &self.file);
        let Some(Foreign { load, .. }) = Foreign::of(&extension) else { return Ok(()) };
        let python = load.replace("FILE", &format!("{file:?}"));
        bail!("a .{extension} file cannot be read; convert it in Python with: {python}")
    }

    /// Refuses a binary format that would otherwise be filled with text.
    pub fn check_writable(&self) -> Result<()> {
        let (extension, file) = (extension(&self.file), &self.file);
        let save = match (self.kind, Foreign::of(&extension)) {
            (Kind::Npz, _) => r#"numpy.savez(FILE, y=numpy.load("y.npy"))"#,
            (_, Some(Foreign { save, .. })) => save,
            (_, None) => return Ok(()),
        };
        let ours = if save.contains("y.npy") { "y.npy" } else { "y.safetensors" };
        let python = save.replace("FILE", &format!("{file:?}"));
        bail!(
            "a .{extension} file cannot be written; write {ours}, and convert it in Python with: \
             {python}"
        )
    }
}

/// The lines of Python that convert a format to and from one of ours.
struct Foreign {
    load: String,
    save: &'static str,
}

impl Foreign {
    fn of(extension: &str) -> Option<Self> {
        let (array, save) = match extension {
            "pt" | "pth" | "ckpt" => {
                return Some(Self {
                    load: r#"safetensors.torch.save_file({"x": torch.load(FILE).contiguous()}, "x.safetensors")"#.into(),
                    save: r#"torch.save(safetensors.torch.load_file("y.safetensors"), FILE)"#,
                });
            }
            "pkl" | "pickle" => (
                r#"pickle.load(open(FILE, "rb"))"#,
                r#"pickle.dump(numpy.load("y.npy"), open(FILE, "wb"))"#,
            ),
            "joblib" => ("joblib.load(FILE)", r#"joblib.dump(numpy.load("y.npy"), FILE)"#),
            "h5" | "hdf5" | "nc" => {
                (r#"h5py.File(FILE)["x"]"#, r#"h5py.File(FILE, "w")["y"] = numpy.load("y.npy")"#)
            }
            "mat" => (
                r#"scipy.io.loadmat(FILE)["x"]"#,
                r#"scipy.io.savemat(FILE, {"y": numpy.load("y.npy")})"#,
            ),
            "parquet" => (
                r#"pandas.read_parquet(FILE)["x"]"#,
                r#"pandas.DataFrame({"y": numpy.load("y.npy")}).to_parquet(FILE)"#,
            ),
            "feather" | "arrow" => (
                r#"pandas.read_feather(FILE)["x"]"#,
                r#"pandas.DataFrame({"y": numpy.load("y.npy")}).to_feather(FILE)"#,
            ),
            "xlsx" | "xls" | "ods" => (
                r#"pandas.read_excel(FILE)["x"].astype("float32")"#,
                r#"pandas.DataFrame({"y": numpy.load("y.npy")}).to_excel(FILE)"#,
            ),
            "gz" | "bz2" | "xz" => {
                (r#"numpy.loadtxt(FILE, "float32")"#, r#"numpy.savetxt(FILE, numpy.load("y.npy"))"#)
            }
            "zip" | "zst" => (
                r#"pandas.read_csv(FILE)["x"].astype("float32")"#,
                r#"pandas.DataFrame({"y": numpy.load("y.npy")}).to_csv(FILE)"#,
            ),
            "onnx" | "pb" => (
                "onnx.numpy_helper.to_array(onnx.load_tensor(FILE))",
                r#"onnx.save_tensor(onnx.numpy_helper.from_array(numpy.load("y.npy")), FILE)"#,
            ),
            _ => return None,
        };
        Some(Self { load: format!(r#"numpy.save("x.npy", {array})"#), save })
    }
}
