//! `tallyfd solve`, `sample`, `show`, `why` and `tree`

use serde_json::json;
use tallyfd_tests::{Outcome, Scratch, run, shell, tallyfd, tallyfd_with_input};

const PRODUCT: &str = "[X, Y] ins 0..3, X + Y #= 3, labeling([max(X*Y)], [X, Y]).";

fn solve(model: &str, options: &[&str]) -> Outcome {
    tallyfd_with_input(&[&["solve", "-"], options].concat(), model)
}

#[test]
fn solutions_come_in_labeling_order() {
    let (first, second) = ("Qs = [2, 4, 1, 3]\n", "Qs = [3, 1, 4, 2]\n");
    assert_eq!(run("solve queens 4").success(), first);
    assert_eq!(run("solve queens 4 --labeling down").success(), second);
    assert_eq!(run("solve queens 4 --limit 0").success(), "");
    for options in ["--all", "--limit 5", "--all --threads 3"] {
        assert_eq!(run(&format!("solve queens 4 {options}")).success(), [first, second].concat());
    }
    assert_eq!(run("solve queens 8 --limit 7").success().lines().count(), 7);
    assert_eq!(run("solve queens 8 --all --unique").success().lines().count(), 12);
}

#[test]
fn json_is_one_object() {
    assert_eq!(
        run("solve queens 4 --all --json").success(),
        "{\"solutions\": [{\"Qs\": [2,4,1,3]}, {\"Qs\": [3,1,4,2]}], \"complete\": true}\n"
    );
    assert_eq!(solve("true.", &["--json"]).json(0)["solutions"], json!([{}]));
}

#[test]
fn no_solution_is_no_error() {
    for command in ["solve", "sample"] {
        let outcome = run(&format!("{command} queens 3"));
        assert_eq!(outcome.stderr, "The model has no solution.\n");
        assert_eq!(outcome.success(), "");
        assert_eq!(run(&format!("{command} queens 3 --json")).json(0)["solutions"], json!([]));
    }
    assert_eq!(
        solve("X in 1..2, X #> 2, labeling([min(X)], [X]).", &["--json"]).json(0),
        json!({"solutions": [], "objective": null, "bound": null, "complete": true})
    );
}

#[test]
fn an_objective_gives_the_proven_optimum() {
    assert_eq!(solve(PRODUCT, &[]).success(), "X = 1, Y = 2\n% objective 2, proven optimal\n");
    for strategy in ["dfs", "best-first", "fifo"] {
        let answer = solve(PRODUCT, &["--json", "--strategy", strategy]).json(0);
        assert_eq!([&answer["objective"], &answer["bound"]], [2, 2]);
        assert_eq!(answer["complete"], true);
    }
    assert!(solve(PRODUCT, &["--stats"]).stderr.contains("found objective 2 after"));
}

#[test]
fn an_objective_orders_a_listing() {
    let optima = "X = 1, Y = 2\nX = 2, Y = 1\n";
    assert_eq!(solve(PRODUCT, &["--all", "--optimal"]).success(), optima);
    assert_eq!(
        solve(PRODUCT, &["--all"]).success(),
        format!("{optima}X = 0, Y = 3\nX = 3, Y = 0\n")
    );
    assert_eq!(solve(PRODUCT, &["--limit", "3", "--json"]).json(0)["objective"], 2);
}

#[test]
fn several_objectives_rank_in_the_order_written() {
    let model = "[X, Y] ins 0..3, X + Y #= 3, labeling([max(X*Y), min(Y)], [X, Y]).";
    assert_eq!(solve(model, &[]).success(), "X = 2, Y = 1\n% objective [2, 1], proven optimal\n");
    assert_eq!(solve(model, &["--json"]).json(0)["objectives"], json!([2, 1]));
}

#[test]
fn a_decimal_objective_keeps_its_digits() {
    let scratch = Scratch::new();
    let items = scratch.write("items.txt", "2 5\n0.1 2\n0.2 3\n");
    assert!(
        tallyfd(&["solve", "knapsack", &items, "--json"]).success().contains("\"objective\": 0.3,")
    );
}

#[test]
fn built_in_models_have_pictures_of_their_own() {
    let boards = run("solve queens 4 --all --format board").success();
    assert_eq!(boards.split("\n\n").map(|board| board.lines().count()).collect::<Vec<_>>(), [4, 4]);
    assert_eq!(
        run("sample queens 5 --limit 3 --format svg").success().matches("<svg xmlns").count(),
        1
    );
    assert!(run("solve tsp examples/cities.tsp --format svg").success().ends_with("</svg>\n"));
}

#[test]
fn samples_are_solutions_and_repeat_by_seed() {
    let all = run("solve queens 6 --all").success();
    let samples = run("sample queens 6 --limit 100 --seed 7").success();
    assert_eq!(samples.lines().count(), 100);
    assert!(
        samples.lines().all(|line| all.contains(line)) && all.lines().all(|l| samples.contains(l))
    );
    assert_eq!(run("sample queens 6 --limit 100 --seed 7 --threads 1").success(), samples);
    assert_ne!(run("sample queens 6 --limit 100 --seed 8").success(), samples);
}

#[test]
fn an_unseeded_sample_tells_its_seed() {
    let command = "sample queens 8 --limit 20 --json";
    let answer = run(command).json(0);
    assert_ne!(run(command).json(0), answer);
    assert_eq!(run(&format!("{command} --seed {}", answer["seed"])).json(0), answer);
}

#[test]
fn show_prints_what_count_reads() {
    let text = "Qs = [Q1, Q2],\nQs ins 1..2,\nQ1 #\\= Q2,\nabs(Q1-Q2) #\\= 1,\nlabel(Qs).\n";
    let shown = run("show queens 2 --pairwise").success();
    assert_eq!(shown, text);
    assert_eq!(run("show queens 2 --pairwise --json").json(0)["text"], shown);
    for option in ["", "--propagated"] {
        assert_eq!(
            shell(&format!("tallyfd show queens 7 {option} | tallyfd count -")).success(),
            "40\n"
        );
    }
}

#[test]
fn why_prints_a_conflict_or_says_that_there_is_none() {
    let model = "[X, Y] ins 1..5, X #< Y, X #\\= 3, Y #< X.";
    let answer = tallyfd_with_input(&["why", "-", "--json"], model).json(0);
    assert_eq!(answer["conflict"], json!(["X #< Y", "Y #< X"]));
    assert_eq!(answer["text"], tallyfd_with_input(&["why", "-"], model).success());
    assert_eq!(shell("tallyfd why queens 3 | tallyfd count -").success(), "0\n");
    assert_eq!(run("why queens 4").success(), "The model has a solution.\n");
    assert_eq!(run("why queens 4 --json").json(0)["satisfiable"], true);
}

#[test]
fn a_tree_is_drawn_in_each_format_and_capped() {
    let nodes = |options: &str| {
        let tree = run(&format!("tree queens 4 --json {options}")).json(0);
        let nodes = tree["nodes"].as_array().unwrap();
        (nodes.len(), nodes.iter().filter(|node| node["kind"] == "solution").count())
    };
    assert!(nodes("").0 < nodes("--plain").0);
    assert_eq!((nodes("").1, nodes("--plain").1, nodes("--limit 3").0), (2, 2, 3));
    assert!(run("tree queens 8 --limit 9").stderr.contains("cut off at 9 nodes"));
    assert!(run("tree queens 4 --format dot").success().starts_with("digraph"));
    assert!(run("tree queens 4 --format svg").success().ends_with("</svg>\n"));
}

#[test]
fn a_stopped_search_names_the_labeling_option() {
    let stopped = run("solve queens 200 --time-limit 1s");
    assert!(stopped.stderr.contains("try --labeling ff"), "{}", stopped.stderr);
    let (help, refusal) =
        (run("solve --help").success(), run("solve queens 4 --labeling x").refusal());
    let options = refusal.split("those are ").nth(1).unwrap().lines().next().unwrap();
    for option in options.split(", ") {
        assert!(help.split([' ', ',', '.', '\n']).any(|word| word == option), "{option}");
    }
}
