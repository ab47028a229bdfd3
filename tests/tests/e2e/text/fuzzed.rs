//! The fuzzer's seeds, and the inputs on which it once found a fault.

#[path = "../../../../fuzz/checks.rs"]
mod checks;

use std::fs;

#[test]
fn every_kept_input_passes_its_check() {
    let targets = [
        ("board", checks::board as fn(&[u8])),
        ("clpfd", checks::clpfd),
        ("cnf", checks::cnf),
        ("flatzinc", checks::flatzinc),
        ("graph", checks::graph),
        ("knapsack", checks::knapsack),
        ("log", checks::log),
        ("statistic", checks::statistic),
        ("tsplib", checks::tsplib),
        ("uai", checks::uai),
        ("weights", checks::weights),
    ];
    let kept = tallyfd_tests::root().join("fuzz/regressions");
    assert_eq!(fs::read_dir(&kept).unwrap().count(), targets.len());
    for (target, check) in targets {
        for entry in fs::read_dir(kept.join(target)).unwrap() {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            check(&fs::read(path).unwrap());
        }
    }
}
