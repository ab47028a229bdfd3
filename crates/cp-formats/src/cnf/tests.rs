use super::{has_header, read};
use cp_core::Fraction;
use std::fmt::Write;

/// The formula of the examples in the competition's specification.
const CLAUSES: &str = "-1 -2 0\n2 3 -4 0\n4 5 0\n4 6 0\n";

fn total(text: &str) -> String {
    read(text).unwrap().model().weighted_count().unwrap().to_string()
}

fn names(text: &str) -> Vec<String> {
    let cnf = read(text).unwrap();
    cnf.model().variables().map(|var| cnf.model().name(var).unwrap().to_owned()).collect()
}

#[test]
fn the_examples_of_the_specification_have_its_answers() {
    assert_eq!(total(&format!("p cnf 6 4\nc t mc\n{CLAUSES}")), "22");
    assert_eq!(total(&format!("p cnf 6 4 2\nc t pmc\nc p show 1 2\ncc note\n{CLAUSES}")), "3");
    let weights = ["0.4", "0.5", "0.4", "0.3", "0.5", "0.7"].iter().zip(1..);
    let weights: String = weights.map(|(w, x)| format!("c p weight {x} {w} 0\n")).collect();
    assert_eq!(total(&format!("p cnf 6 4\nc t wmc\n{weights}{CLAUSES}")), "173/500");
    let uneven = "p cnf 3 4\n-1 2 0\n3 -2 0\n2 1 0\n3 2 0\nc p weight 1 0.1\nc p weight -1 0.1\n\
                  c p weight 2 0.1\nc p weight 3 0.0235\nc p weight -3 0.0125\n";
    assert_eq!(total(uneven), "47/100000");
}

#[test]
fn clauses_may_be_laid_out_freely() {
    for (text, count) in [
        ("p cnf 3 2\n1 -2 0 2\nc between\n\t3 0", "4"),
        ("p cnf 3 2\n 1 -2 0\n2 3 0\n%\n0\n\n", "4"),
        ("p cnf 2 2\n1 -1 0\n2 2 0\n", "2"),
        ("p cnf 2 1\n0\n", "0"),
        ("p cnf 0 0\n", "1"),
        ("c ind 1 0\nc ind 1 3 0\np cnf 3 0\n", "4"),
        ("c ind stands for independent\np cnf 3 0\n", "8"),
        ("c t pmc\np cnf 3 1\n1 2 0\n", "1"),
        ("p cnf 3 1\nc p show 0\n1 2 0\n", "1"),
        ("c t mc\nc ind 1 0\np cnf 3 0\n", "8"),
    ] {
        assert!(has_header(text), "{text}");
        assert_eq!(total(text), count, "{text}");
    }
    assert!(!has_header("X in 1..2.\np cnf 1 0") && !has_header("p edge 2 1"));
}

#[test]
fn comments_name_the_variables_where_the_names_are_distinct() {
    assert_eq!(names("c 1 root\nc 2 USB port\np cnf 2 0"), ["Root", "USB_port"]);
    assert_eq!(names("c 2 usb\nc 1 nodes created.\nc 9 far\np cnf 3 0"), ["X1", "Usb", "X3"]);
    assert_eq!(names("c 1 a-b\nc 2 a_b\np cnf 2 0"), ["X1", "X2"]);
    assert_eq!(names("c 1 X2\np cnf 2 0"), ["X1", "X2"]);
}

#[test]
fn what_is_assumed_is_said() {
    let weights = "c p weight -1 0.25 0\nc p weight 2 0 0\nc p weight -2 3 0";
    let cnf = read(&format!("c ind 1 2 0\np cnf 2 0\n{weights}")).unwrap();
    assert_eq!(cnf.kind().name(), "pwmc");
    let [lone, zero, heavy] = cnf.warnings() else { panic!("{:?}", cnf.warnings()) };
    assert!(lone.ends_with(": 1 weighs 3/4") && zero.contains(" 2 weighs 0"));
    assert!(heavy.contains("2 and -2"));
}

#[test]
fn a_fault_has_its_place_and_cause() {
    for (text, place, cause) in [
        ("", (1, 1), "no header"),
        ("1 2 0\n", (1, 1), "expected the header"),
        ("p wcnf 2 1 9\n", (1, 1), "expected the header"),
        ("p cnf two 1\n", (1, 7), "expected a number"),
        ("p cnf 10000001 0\n", (1, 7), "limit"),
        ("p cnf 2 0\np cnf 2 0\n", (2, 1), "second"),
        ("p cnf 2 2\n1 0\n", (2, 4), "announces 2 clauses, but there are 1"),
        ("p cnf 2 1\n1 0\n2 0\n", (3, 1), "more clauses"),
        ("p cnf 2 1\n1 2\n", (2, 4), "does not end in 0"),
        ("p cnf 2 1\n1 -3 0\n", (2, 3), "beyond"),
        ("p cnf 2 1\n4294967297 0\n", (2, 1), "beyond"),
        ("p cnf 2 1\n1 -0\n", (2, 3), "no variable 0"),
        ("p cnf 2 1\n1, 2 0\n", (2, 1), "expected a literal"),
        ("p cnf 2 1\n1 0\n%\n2 0", (4, 1), "after the closing"),
        ("p cnf 2 0\nw 1 0.5\n", (2, 1), "Cachet"),
        ("p cnf 2 1\nx1 2 0\n", (2, 1), "XOR"),
        ("p cnf 2 0\nc p show 1 -2 0\n", (2, 12), "expected a variable"),
        ("c ind 3 0\np cnf 2 0\n", (1, 7), "beyond"),
        ("p cnf 2 0\nc p show 1 0\nc ind 2 0\n", (3, 7), "different"),
        ("p cnf 2 0\nc p weigth 1 0.5 0\n", (2, 5), "`show` or `weight`"),
        ("p cnf 2 0\nc p weight 1 0,5 0\n", (2, 14), "not an integer"),
        ("p cnf 2 0\nc p weight 1 -1 0\n", (2, 14), "negative"),
        ("p cnf 2 0\nc p weight 1 1 0\n", (2, 12), "weight of -1 too"),
        ("p cnf 2 0\nc p weight 1 0 0\n", (2, 12), "weight of -1 too"),
        ("p cnf 2 0\nc p weight 1 .5 0\nc p weight 1 .6 0\n", (3, 12), "another weight"),
        ("c t mc\np cnf 2 0\nc p weight 1 .5 0\n", (3, 12), "say wmc"),
        ("c t wmc\np cnf 2 0\nc p show 1 0\n", (3, 10), "say pwmc"),
        ("c t amc\np cnf 2 0\n", (1, 5), "the types are"),
    ] {
        let error = read(text).unwrap_err();
        assert_eq!((error.line(), error.column()), place, "{text}: {error}");
        assert!(error.cause().contains(cause), "{text}: {error}");
    }
}

#[test]
fn random_files_have_the_total_of_their_truth_tables() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (variables, count) = (random.i32(1..8), random.usize(0..12));
        let mut text = format!("p cnf {variables} {count}\n");
        let mut rows: Vec<u32> = (0..1 << variables).collect();
        for _ in 0..count {
            let clause: Vec<_> = (0..random.usize(1..5))
                .map(|_| (random.i32(0..variables), random.bool()))
                .collect();
            rows.retain(|row| clause.iter().any(|&(x, truth)| (row >> x & 1 == 1) == truth));
            for (x, truth) in clause {
                write!(text, "{} ", if truth { x + 1 } else { -x - 1 }).unwrap();
            }
            text += "0\n";
        }
        let shown = if random.bool() { u32::MAX } else { random.u32(..) };
        rows.iter_mut().for_each(|row| *row &= shown);
        rows.sort_unstable();
        rows.dedup();
        let mut weights = vec![Fraction::ONE; rows.len()];
        text += "c p show 0\n";
        for x in (0..variables).filter(|x| shown >> x & 1 == 1) {
            let (no, yes) = (random.u32(0..9), random.u32(1..9));
            writeln!(text, "c p show {} 0", x + 1).unwrap();
            if random.bool() {
                writeln!(text, "c p weight {0} {yes}/7 0\nc p weight -{0} {no} 0", x + 1).unwrap();
                for (weight, row) in weights.iter_mut().zip(&rows) {
                    *weight *= &if row >> x & 1 == 1 { Fraction::new(yes, 7) } else { no.into() };
                }
            }
        }
        assert_eq!(total(&text), weights.into_iter().sum::<Fraction>().to_string(), "{text}");
    }
}
