//! The built-in models through every command, and their pictures.

use tallyfd_tests::{Scratch, finish, has_tool, program, root, run, tallyfd_with_input};

/// Each model on its sample, with its number of solutions.
const SAMPLES: [(&str, &str); 6] = [
    ("queens --colours 2 --board examples/board.txt", "788"),
    ("colouring examples/petersen.col --colours 3", "120"),
    ("hamiltonian examples/grid.col", "1072"),
    ("subset-sum --target 100 --file examples/weights.txt", "36"),
    ("knapsack examples/knapsack.txt", "103"),
    ("tsp examples/cities.tsp", "19958400"),
];

#[test]
fn every_command_takes_every_model() {
    for (model, count) in SAMPLES {
        assert_eq!(run(&format!("count {model}")).success().trim(), count, "{model}");
        for (command, words) in [
            ("solve", " = ["),
            ("sample", " = ["),
            ("show", "label"),
            ("show --propagated", " in"),
            ("why", "solution"),
            ("tree", "1: root"),
            ("tree --plain", "1: root"),
        ] {
            let output = run(&format!("{command} {model}")).success();
            assert!(output.contains(words), "{command} {model} gave {output}");
        }
    }
}

#[test]
fn the_pictures_in_the_manual_are_what_the_commands_draw() {
    for (file, command) in [
        ("two-colours.svg", "solve queens --colours 2 --board examples/board.txt"),
        ("marginals.svg", "marginals queens --colours 2 --board examples/board.txt"),
        ("queens-4-tree.svg", "tree queens 4"),
        ("queens-4-plain-tree.svg", "tree queens 4 --plain"),
        ("tour.svg", "solve tsp examples/cities.tsp"),
    ] {
        let command = format!("{command} --format svg");
        let kept = std::fs::read_to_string(root().join("docs/images").join(file)).unwrap();
        let is_current = run(&command).success() == kept;
        assert!(is_current, "draw it again: tallyfd {command} > docs/images/{file}");
    }
}

#[test]
fn a_bad_file_is_shown_with_its_line_and_a_caret() {
    let error =
        tallyfd_with_input(&["count", "queens", "--board", "-"], "2\r\n1 1\r\n1 7\r\n").refusal();
    assert!(error.contains("standard input:3:3: `7` is no cell"), "{error}");
    assert!(error.contains("3 | 1 7\n  |   ^"), "{error}");
}

#[test]
fn a_tree_marks_its_cuts_and_its_cap() {
    let tree = run("tree knapsack examples/knapsack.txt").success();
    assert!(tree.contains("[cut, bound ") && tree.contains("[solution, objective 61]"), "{tree}");
    for format in ["text", "dot", "svg"] {
        let tree = run(&format!("tree queens 12 --format {format}")).success();
        assert!(tree.contains("stopped at the cap of 500 nodes"), "{format}");
    }
}

#[test]
fn graphviz_reads_the_tree() {
    let dot =
        tallyfd_with_input(&["tree", "-", "--format", "dot"], "X in 1..3, X #\\= 2.").success();
    assert!(dot.contains("1 -> 2 [label=\" X = 1\"]"), "{dot}");
    if has_tool("dot") {
        let mut graphviz = program("dot");
        graphviz.arg("-Tplain");
        let plain = finish(graphviz, dot).success();
        assert_eq!(plain.lines().filter(|line| line.starts_with("node ")).count(), 3);
    }
}

#[test]
fn names_from_a_file_stay_text() {
    let scratch = Scratch::new();
    let graph = scratch.write("names.txt", "<b> a&b\na&b it's\nit's <b>\n");
    let solve = |option: &str| run(&format!("solve hamiltonian {graph} {option}"));
    assert!(solve("").success().contains(r"Cycle = ['<b>', 'a&b', 'it\'s']"));
    assert_eq!(solve("--json").json(0)["solutions"][0]["Cycle"][2], "it's");
    let svg = solve("--format svg").success();
    assert!(svg.contains(">&lt;b&gt;<") && svg.contains(">a&amp;b<"), "{svg}");
    if has_tool("rsvg-convert") {
        let mut convert = program("rsvg-convert");
        convert.arg("--format=svg");
        assert!(finish(convert, svg).success().contains("<path"));
    }
}
