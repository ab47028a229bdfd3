use super::*;
use insta::assert_snapshot;

fn queens(arguments: &[(&str, &str)]) -> Instance {
    instance("queens", Task::Other, arguments)
}

#[test]
fn the_posted_constraints_are_plain() {
    assert_snapshot!("two_pairwise", queens(&[("size", "2"), ("pairwise", "")]).model());
    assert_snapshot!("four", queens(&[("size", "4")]).model());
    assert_snapshot!("blocked", queens(&[("board", "tests/boards/one-blocked-4.txt")]).model());
    assert_snapshot!("two_colours", queens(&[("size", "3"), ("colours", "2")]).model());
    assert_snapshot!("three_colours", queens(&[("size", "2"), ("colours", "3")]).model());
}

#[test]
fn a_sweep_counts_each_size_in_both_forms() {
    for form in [&[("size", "0..8")][..], &[("size", "0..8"), ("pairwise", "")]] {
        let sweep: Vec<_> = instances("queens", Task::Count, form).unwrap().collect();
        assert!(sweep.iter().map(Instance::size).eq((0..=8).map(Some)));
        for (instance, count) in sweep.iter().zip([1, 1, 0, 0, 2, 10, 4, 40, 92]) {
            assert_count(instance.model(), false, count);
        }
    }
}

#[test]
fn each_sample_board_has_its_known_counts() {
    let table = std::fs::read_to_string("tests/boards/counts.tsv").unwrap();
    for line in table.lines().skip(1) {
        let (file, counts) = line.split_once('\t').unwrap();
        let counts = counts.split('\t').filter_map(|count| count.parse::<u64>().ok());
        // The largest are for the benchmarks.
        for (count, colours) in counts.zip(1..).filter(|&(count, _)| count < 50_000) {
            let (board, colours) = (format!("tests/boards/{file}"), colours.to_string());
            let instance = queens(&[("board", &board), ("colours", &colours)]);
            assert_eq!(instance.model().count().unwrap(), count, "{file} in {colours}");
        }
    }
}

#[test]
fn the_declared_symmetries_give_the_known_classes() {
    for (size, colours, classes) in [("8", "1", 12), ("8", "2", 223), ("5", "3", 3), ("5", "5", 1)]
    {
        let arguments = [("size", size), ("colours", colours), ("pairwise", "")];
        for instance in [queens(&arguments[..2]), instance("queens", Task::Classes, &arguments)] {
            assert_eq!(instance.model().solver().unique(true).count().unwrap(), classes);
        }
    }
}

#[test]
fn a_placed_queen_is_posted_and_keeps_only_its_symmetries() {
    let board = tempfile::NamedTempFile::new().unwrap();
    let path = board.path().to_str().unwrap();
    // The centre keeps all eight symmetries, a corner two, and neither the swap of colours.
    for (cell, goal, colours, count, classes) in [
        ("2,2", "Q3 #= 3", "1", 2, 1),
        ("0,0", "Q1 #= 1", "1", 2, 1),
        ("2,2", "W3 #= 3", "2", 8, 1),
    ] {
        std::fs::write(path, format!("letting n = 5\nletting init = [[{cell}]]")).unwrap();
        let instance = queens(&[("board", path), ("colours", colours)]);
        assert!(instance.model().to_string().contains(goal));
        assert_count(instance.model(), false, count);
        assert_eq!(instance.model().solver().unique(true).count().unwrap(), classes);
    }
}

#[test]
fn bad_arguments_are_refused_before_anything_is_built() {
    let cases: [(&[_], _); 9] = [
        (&[], "give a size"),
        (&[("size", "-1")], "whole number"),
        (&[("size", "1000000000")], "past the limit"),
        (&[("size", "99999999999999999999999")], "past the limit"),
        (&[("size", "4..1000000")], "past the limit"),
        (&[("size", "8..4")], "write 4..8"),
        (&[("size", "2000"), ("colours", "1000")], "constraints, past the limit"),
        (&[("size", "4"), ("colours", "0")], "at least 1"),
        (&[("size", "5"), ("board", "tests/boards/open-4.txt")], "size is 4, not 5"),
    ];
    for (arguments, words) in cases {
        assert!(refusal("queens", arguments).contains(words), "{arguments:?}");
    }
}
