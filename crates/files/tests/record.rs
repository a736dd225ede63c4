use mufu_files::{CardInfo, Record};
use mufu_numbers::InputBlocks;

fn blocks(text: &str) -> InputBlocks {
    text.parse().unwrap()
}

#[test]
fn a_record_survives_its_file_and_refuses_damage() {
    let op = "__sincosf";
    let card = CardInfo { name: "a \"card\"".into(), ..CardInfo::default() };
    let mut record = Record::new(card, blocks("4..6"));
    record.insert(op, vec![1, 2, 3, u64::MAX]);
    let json = record.to_json().unwrap();
    assert_eq!(Record::from_json(&json).unwrap(), record);
    assert_eq!(record.digests(op, blocks("5..6")), Some(vec![2, u64::MAX]));
    assert_eq!(record.digests(op, blocks("5..7")), None);

    let refusal =
        |from, to| format!("{:#}", Record::from_json(&json.replace(from, to)).unwrap_err());
    assert!(refusal("\"version\":1", "\"version\":2").contains("newer mufu"));
    assert!(refusal("[4,6]", "[4,7]").contains("4 digests, not 6"));
    assert!(refusal("ffffffffffffffff", "xyz").contains("`xyz`"));
}
