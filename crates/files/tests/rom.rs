use mufu::Rom;
use mufu::rom::Table;
use mufu_files::rom::{parse, to_csv};

#[test]
fn exported_tables_may_be_joined() {
    let csv = |table: Table| to_csv([(table.name(), Rom::silicon().table(table))]);
    assert!(parse(&(csv(Table::Sin) + &csv(Table::Ex2))).unwrap() == *Rom::silicon());
    let twice = parse(&csv(Table::Sin).repeat(2)).err().unwrap();
    assert_eq!(twice.to_string(), "line 67: sin row 0 is given twice");
}
