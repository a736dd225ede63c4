//! An empty folder to run programs in, and another ROM to export.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use mufu::Rom;
use mufu::rom::{Row, Table};
use mufu_files::Record;
use mufu_numbers::mix;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with the unit exported into it.
    pub fn with_unit(rom: &Rom, options: &str) -> Self {
        let folder = Self::new();
        let mut command = format!("tablegen export unit --out . {options}");
        if rom != Rom::silicon() {
            let tables = Table::ALL.map(|table| (table.name(), rom.table(table)));
            folder.write("rom.csv", mufu_files::rom::to_csv(tables));
            command += " --rom rom.csv";
        }
        folder.succeed(&command);
        folder
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(file), contents).unwrap();
    }

    fn output(&self, command: &str) -> Output {
        let mut words = command.split_whitespace();
        let program = match words.next().unwrap() {
            "tablegen" => env!("CARGO_BIN_EXE_tablegen").into(),
            "python" => {
                let environment = std::env::var_os("VIRTUAL_ENV");
                PathBuf::from(environment.expect("./test.sh makes one with wgpu"))
                    .join("bin/python")
            }
            local if local.contains('/') => self.path(local),
            installed => installed.into(),
        };
        let output = Command::new(&program).args(words).current_dir(&self.0).output();
        output.unwrap_or_else(|error| panic!("{program:?}: {error}; ./test.sh installs it"))
    }

    /// The exit status, if no signal ended the program, and all that it printed.
    pub fn run(&self, command: &str) -> (Option<i32>, String) {
        let Output { status, stdout, stderr } = self.output(command);
        (status.code(), String::from_utf8_lossy(&[stdout, stderr].concat()).into())
    }

    #[track_caller]
    pub fn succeed(&self, command: &str) -> String {
        let (status, printed) = self.run(command);
        assert_eq!(status, Some(0), "{command}\n{printed}");
        printed
    }

    #[track_caller]
    pub fn assert_refused(&self, command: &str, reason: &str) {
        let (status, printed) = self.run(command);
        assert!(status == Some(2) && printed.contains(reason), "{command}: {status:?}\n{printed}");
    }

    /// Runs a program that prints a record, and tells for each name whether it has the card's digests.
    pub fn agrees_with_the_card(&self, command: &str, names: &[&str]) -> Vec<bool> {
        let Output { status, stdout, stderr } = self.output(command);
        assert!(status.success(), "{command}\n{}", String::from_utf8_lossy(&stderr));
        let record = Record::from_json(str::from_utf8(&stdout).unwrap()).unwrap();
        let card = Record::embedded().unwrap();
        let digests = |of: &Record, name| of.digests(name, record.blocks).expect(name);
        let names = names.iter().map(|name| mufu::find(name).unwrap().name);
        names.map(|name| digests(&record, name) == digests(&card, name)).collect()
    }
}

/// A ROM of noise, whose slopes have both signs and fill their widths. It approximates nothing, and
/// takes the sum to ends of its range that the silicon's never reaches.
pub fn wild_rom() -> Rom {
    Table::ALL.into_iter().fold(Rom::silicon().clone(), |rom, table| {
        let rows: Vec<_> = (0..table.rows()).map(|index| wild_row(table, index)).collect();
        rom.with_table(table, &rows).unwrap()
    })
}

fn wild_row(table: Table, index: usize) -> Row {
    let (grid, range) = (table.grid(index), table.sum_range(index));
    let draw = |attempt: u64| {
        let stored = std::array::from_fn(|i| {
            let noise = mix(attempt << 32 | (table as u64) << 16 | (index * 3 + i) as u64);
            (noise as i64) % (1 << grid.bits[i])
        });
        Row::from(grid.align(stored))
    };
    let stays_in_range = |row: &Row| {
        let reach = (row.a1.abs() << 17) + (row.a2.abs() << 15);
        range.contains(&(row.a0 - reach)) && range.contains(&(row.a0 + reach))
    };
    (1..).map(draw).find(stays_in_range).unwrap()
}
