//! Goals on file, each with its count on its first line.

use super::{count, read};
use std::fs;

/// The name, text and count of each goal in a folder of `tests/cases`.
pub(super) fn goals(folder: &str) -> Vec<(String, String, String)> {
    let entries = fs::read_dir(tallyfd_tests::root().join("tests/cases").join(folder)).unwrap();
    let mut goals: Vec<_> = entries
        .map(|entry| {
            let path = entry.unwrap().path();
            let text = fs::read_to_string(&path).unwrap();
            let count = text.lines().next().unwrap().strip_prefix("% count: ").unwrap().to_owned();
            (path.file_name().unwrap().to_string_lossy().into_owned(), text, count)
        })
        .collect();
    goals.sort();
    assert!(!goals.is_empty());
    goals
}

#[test]
fn each_goal_gives_its_count_however_it_is_printed() {
    for (name, text, expected) in goals("clpfd") {
        let model = read(&text);
        assert_eq!(count(&model), expected, "{name}");
        let listed = model.solutions().unwrap().map(Result::unwrap).count();
        assert_eq!(listed.to_string(), expected, "{name}, listed");
        assert_eq!(count(&read(&model.to_string())), expected, "{name}, printed");
        let residual = model.solver().propagated().unwrap();
        assert_eq!(count(&read(&residual)), expected, "{name}, propagated");
    }
}

/// These files were printed by the release in their names. Never change them.
#[test]
fn text_from_earlier_releases_reads_and_prints_as_it_did() {
    for (name, text, expected) in goals("printed") {
        let model = read(&text);
        let total = model.solver().weighted_count().unwrap();
        assert_eq!(total.to_string(), expected, "{name}");
        assert_eq!(model.to_string(), text.split_once('\n').unwrap().1, "{name}");
    }
}
