//! The constraints on graphs, through the real `minizinc`, against MiniZinc's own decompositions.

use tallyfd_tests::{Scratch, finish, has_tool, program, tallyfd};

/// A graph with a loop, parallel edges both ways and a lone node, numbered from `first`.
fn model(first: i64, constraint: &str) -> String {
    let nodes = format!("{first}..{}", first + 4);
    format!(
        "include \"connected.mzn\"; include \"path.mzn\"; include \"tree.mzn\";
         include \"reachable.mzn\"; include \"steiner.mzn\"; include \"subcircuit.mzn\";
         include \"dag.mzn\";
         array[1..7] of {nodes}: from = [{first} + n | n in [0, 1, 1, 2, 2, 3, 0]];
         array[1..7] of {nodes}: to = [{first} + n | n in [1, 0, 2, 2, 3, 0, 1]];
         array[{nodes}] of var bool: ns; array[1..7] of var bool: es;
         var {first} - 1..{first} + 5: s; var {nodes}: t;
         {constraint};"
    )
}

/// Checks that the model keeps `name` whole and has the solutions of the decomposition.
fn check(name: &str, model: &str) {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    let file = scratch.write("model.mzn", model);
    let plain = r#"{"id": "plain", "name": "plain", "version": "1", "executable": "fzn-tallyfd"}"#;
    let mut command = program("minizinc");
    command.args(["-c", "--solver", &scratch.write("plain.msc", plain), "--output-mode", "dzn"]);
    command.args(["--no-output-ozn", "--fzn", &scratch.path("decomposed.fzn"), &file]);
    assert_eq!(finish(command, "").status, Some(0), "{model}");
    let whole = tallyfd(&["show", &file]).success();
    let decomposed = tallyfd(&["show", &scratch.path("decomposed.fzn")]).success();
    let goal = format!("\n{name}(");
    assert!(whole.contains(&goal) && !decomposed.contains(&goal), "{model}");
    let [whole, decomposed] = [whole, decomposed].map(|text| {
        let listed = tallyfd(&["solve", "--all", &scratch.write("model.pl", text)]).success();
        let mut lines: Vec<_> = listed.lines().map(String::from).collect();
        lines.sort();
        lines
    });
    assert!(whole.len() > 10, "{model}");
    assert_eq!(whole, decomposed, "{model}");
    let count = tallyfd(&["count", &file]).success();
    assert_eq!(count, format!("{}\n", whole.len()), "{model}");
}

/// Both of MiniZinc's signatures: with sizes, and with any index set.
fn check_both(name: &str, predicate: &str, ends: &str) {
    let unused = if ends.contains('t') { "" } else { "t = min(index_set(ns)) /\\" };
    for (first, sizes) in [(1, "5, 7, "), (-1, "")] {
        let call = format!("constraint {unused} {predicate}({sizes}from, to, {ends}, ns, es)");
        check(name, &model(first, &call));
    }
}

#[test]
fn paths() {
    check_both("path", "path", "s, t");
    check_both("path", "dpath", "s, t");
}

#[test]
fn trees() {
    check_both("tree", "tree", "s");
    check_both("tree", "dtree", "s");
    let steiner = "constraint t = 1 /\\ steiner(5, 7, from, to, [1, 2, 3, 1, 2, 3, 1], ns, es, s)";
    check("tree", &model(1, steiner));
}

#[test]
fn connected_subgraphs() {
    check_both("connected", "reachable", "s");
    check("connected", &model(0, "constraint s = 0 /\\ t = 0 /\\ connected(from, to, ns, es)"));
}

#[test]
fn directed_subgraphs() {
    check_both("dreachable", "dreachable", "s");
    for name in ["dag", "dconnected"] {
        check(name, &model(0, &format!("constraint s = 0 /\\ t = 0 /\\ {name}(from, to, ns, es)")));
    }
}

#[test]
fn connected_may_be_negated() {
    if !has_tool("minizinc") {
        return;
    }
    let scratch = Scratch::new();
    let count = |sign: &str| {
        let call = format!("constraint s = 0 /\\ t = 0 /\\ {sign} connected(from, to, ns, es)");
        let shown = tallyfd(&["show", &scratch.write("model.mzn", model(0, &call))]).success();
        tallyfd(&["count", &scratch.write("model.pl", shown)])
            .success()
            .trim()
            .parse::<u32>()
            .unwrap()
    };
    assert_eq!(count("") + count("not"), 1 << 12);
}

#[test]
fn subcircuits() {
    let model =
        "include \"subcircuit.mzn\"; array[0..3] of var -1..4: x; constraint subcircuit(x);";
    check("subcircuit", model);
}
