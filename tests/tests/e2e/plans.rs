//! The default plan of each benchmark model. A change here needs `bench/run.py planner`.

use cp_core::{Cancel, Error, Simd};
use cp_formats::minizinc::Request;
use std::fmt::Write;
use tallyfd_tests::{has_tool, root};

/// For each row of a suite, the method that wins. A count that outlasts its trials is not finished.
fn winners(suite: &str) -> Option<String> {
    if !Simd::Avx2.is_available() {
        eprintln!("the plans are those for AVX2, which this processor lacks");
        return None;
    }
    if !has_tool("minizinc") {
        return None;
    }
    let (bench, mut winners) = (root().join("bench"), String::new());
    for row in std::fs::read_to_string(bench.join(suite)).unwrap().lines().skip(1) {
        let [_, name, data, count, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row} lacks a column");
        };
        let request = Request::new(bench.join(format!("models/{name}.mzn"))).define(data);
        let (loaded, cancel) = (request.load(&Cancel::new()).unwrap(), Cancel::new());
        let solver = loaded.model().solver().threads(1).simd(Simd::Avx2).memory(768 << 20);
        let solver = solver.cancel_with(&cancel).on_progress(move |_| cancel.cancel());
        match solver.count() {
            Err(Error::Stopped) => {}
            found => assert_eq!(found.unwrap().to_string(), count, "{name} {data}"),
        }
        let plan = solver.stats().plan;
        let is_winner = |line: &&String| line.contains(": chosen") || line.contains(": finished");
        let winner = plan.iter().find(is_winner).and_then(|line| line.split(':').next());
        writeln!(winners, "{name} {data}: {}", winner.unwrap_or("no race")).unwrap();
    }
    Some(winners)
}

#[test]
fn of_the_suite() {
    if let Some(winners) = winners("suite.tsv") {
        insta::assert_snapshot!(winners);
    }
}

#[test]
fn of_the_reach_suite() {
    if let Some(winners) = winners("reach.tsv") {
        insta::assert_snapshot!(winners);
    }
}
