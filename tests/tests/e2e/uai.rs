//! `FILE.uai [FILE.evid]`

use tallyfd_tests::{Scratch, tallyfd};

const RAIN: &str = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n\n2\n0.8 0.2\n\n4\n0.9 0.1\n0.3 0.7\n";

#[test]
fn a_network_gives_the_chance_of_its_evidence_as_a_decimal() {
    let scratch = Scratch::new();
    let (rain, wet) = (scratch.write("rain.uai", RAIN), scratch.write("rain.uai.evid", "1 1 1\n"));
    assert_eq!(tallyfd(&["count", &rain]).success(), "1.00000000000e0\n");
    assert_eq!(tallyfd(&["count", &rain, &wet]).success(), "2.20000000000e-1\n");
    assert_eq!(tallyfd(&["count", &wet, &rain]).success(), "2.20000000000e-1\n");
    assert_eq!(
        tallyfd(&["marginals", &rain, &wet]).success(),
        "X0 0 8.00000000000e-2\nX0 1 1.40000000000e-1\nX1 1 2.20000000000e-1\n"
    );
}

#[test]
fn a_fault_names_its_own_file() {
    let scratch = Scratch::new();
    let (rain, bad) = (scratch.write("rain.uai", RAIN), scratch.write("bad.evid", "1 1 2\n"));
    let refusal = |arguments: &[&str]| tallyfd(arguments).refusal();
    assert!(refusal(&["count", &rain, &bad]).contains("bad.evid:1:5: X1 has the values 0 to 1"));
    assert!(refusal(&["count", &bad]).contains("give its .uai network too"));
    assert!(refusal(&["count", &rain, &bad, &bad]).contains("one further file"));
    let cut = scratch.write("cut.uai", &RAIN[..RAIN.len() - 4]);
    assert!(refusal(&["count", &cut, &bad]).contains("cut.uai:13:4: expected a table's entry"));
}
