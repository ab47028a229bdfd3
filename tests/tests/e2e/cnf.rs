//! DIMACS CNF as a MODEL.

use tallyfd_tests::{Scratch, tallyfd, tallyfd_with_input};

const CLAUSES: &str = "p cnf 6 4\n1 2 -3 0\n-1 4 0\n3 5 0\n-2 -5 4 0\n";

#[test]
fn a_formula_is_known_by_its_extension_or_its_header() {
    let folder = Scratch::new();
    for name in ["f.cnf", "f.DIMACS", "f.txt"] {
        let path = folder.write(name, CLAUSES.replace('\n', "\r\n"));
        assert_eq!(tallyfd(&["count", &path]).success(), "24\n");
    }
    let shown = format!("c p show 1 3 4 0\n{CLAUSES}");
    assert_eq!(tallyfd_with_input(&["count", "-"], shown).success(), "6\n");
    let refusal = tallyfd(&["count", &folder.write("headless.cnf", "1 2 0\n")]).refusal();
    assert!(refusal.contains("headless.cnf:1:1: expected the header"), "{refusal}");
    assert!(!refusal.contains("CLP(FD)"), "{refusal}");
}

#[test]
fn the_other_commands_use_its_names() {
    let formula = "c 1 wifi\nc 2 radio\np cnf 2 1\n-1 2 0\n";
    let by = tallyfd_with_input(&["count", "-", "--by", "Wifi + Radio"], formula);
    assert_eq!(by.success(), "0 1\n1 1\n2 1\n");
    let shown = tallyfd_with_input(&["show", "-"], formula).success();
    assert_eq!(tallyfd_with_input(&["count", "-"], shown).success(), "3\n");
}

fn mcc(formula: &str, options: &[&str]) -> String {
    tallyfd_with_input(&[&["count", "-", "--format", "mcc"], options].concat(), formula).success()
}

#[test]
fn the_lines_of_the_competition_give_the_type_the_logarithm_and_the_count() {
    let none = "s UNSATISFIABLE\nc s type pmc\nc s log10-estimate -inf\nc s exact arb int 0\n";
    assert_eq!(mcc("p cnf 2 2\nc p show 2 0\n1 0\n-1 0\n", &[]), none);
    let huge = mcc("p cnf 2000 0\n", &[]);
    assert!(huge.starts_with("s SATISFIABLE\nc s type mc\nc s log10-estimate 602.05999132796"));
    assert!(huge.contains("\nc s exact arb int 114813069527425452423"), "{huge}");
    let refusal = tallyfd(&["count", "queens", "4..5", "--format", "mcc"]).refusal();
    assert!(refusal.contains("a range of sizes"), "{refusal}");
    assert!(
        tallyfd(&["count", "queens", "4", "--format", "mcc", "--json"])
            .refusal()
            .contains("--json")
    );
}

#[test]
fn a_weighted_count_is_a_fraction_or_a_float_and_may_be_zero_with_a_solution() {
    let third = "p cnf 1 1\nc p weight 1 1/3 0\n1 0\n";
    assert!(mcc(third, &[]).starts_with("s SATISFIABLE\nc s type wmc\n"));
    assert!(mcc(third, &[]).ends_with("c s exact arb frac 1/3\n"));
    assert!(mcc(third, &["--float"]).ends_with("c s exact double prec-sci 3.33333333333e-1\n"));
    let nothing = mcc("p cnf 1 1\nc p weight 1 0 0\nc p weight -1 1 0\n1 0\n", &[]);
    assert!(nothing.starts_with("s SATISFIABLE\nc s type wmc\nc s log10-estimate -inf\n"));
}
