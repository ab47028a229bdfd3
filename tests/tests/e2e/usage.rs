//! Arguments, help and refusals.

use tallyfd_tests::{Scratch, has_tool, root, run, shell, tallyfd, tallyfd_with_input};

const MODEL_COMMANDS: [&str; 6] = ["count", "solve", "show", "why", "sample", "tree"];

#[test]
fn options_stand_before_or_after_the_model() {
    for line in [
        "count queens 5 --colours 2 --threads 1",
        "count --colours 2 --threads 1 queens 5",
        "count --without cache queens --colors=2 5 --without lanes,join",
    ] {
        assert_eq!(run(line).success(), "40\n", "{line}");
    }
}

#[test]
fn what_makes_no_sense_is_refused_with_the_reason() {
    let cases = [
        ("count", "<MODEL>"),
        ("count quens 8", "did you mean 'queens'?"),
        ("count nothing", "the models are queens"),
        ("count nothing.pl", "cannot read nothing.pl: No such file"),
        ("count examples", "cannot read examples"),
        ("count examples/board.txt", "name that first: queens"),
        ("count data.dzn", "give its .mzn model"),
        ("count a.pl b.pl", "unexpected argument 'b.pl'"),
        ("count a.pl --pairwise", "--pairwise is an option of queens, not of a.pl"),
        ("count queens 8 9", "unexpected argument '9'"),
        ("count queens -8", "whole number"),
        ("count queens 8 --target 3", "--target is an option of subset-sum, not of queens"),
        ("count queens 8 -D n=3", "MiniZinc"),
        ("count queens 8 --all", "--all is no option of count; it is one of solve"),
        ("count queens 8 --threads 0", "from 1 to"),
        ("count queens 8 --time-limit soon", "30s"),
        ("count queens 8 --memory lots", "512M"),
        ("count queens 8 --without magic", "possible values"),
        ("count queens 8 --labeling up,down", "contradict"),
        ("count queens 8 --optimal", "no objective"),
        ("count queens 8 --strategy fifo", "needs --optimal"),
        ("count queens 8 --shard 1/2", "--checkpoint"),
        ("count queens 8 --shard 0/2 --checkpoint log", "from 1 to 2"),
        ("count queens 8 --estimate --checkpoint log", "cannot be used with"),
        ("count queens 8 --unique --checkpoint log", "cannot be used with"),
        ("count queens 4..8 --checkpoint log", "one size"),
        ("solve queens 4..8", "only count"),
        ("solve queens 8 --all --limit 2", "cannot be used with"),
        ("solve queens 8 --json --format svg", "give one"),
        ("solve queens 8 --format dot", "possible values"),
        ("solve queens 8 --strategy fifo", "objective"),
        ("solve queens 8 --estimate", "it is one of count"),
        ("show queens 8 --unique", "it is one of count, solve"),
        ("why queens 3 --plain", "it is one of tree"),
        ("tree queens 4 --limit 0", "--limit"),
        ("merge", "<LOG>"),
        ("queens 8", "tallyfd count queens"),
        ("--json count queens 8", "after the command"),
    ];
    for (line, reason) in cases {
        let message = run(line).refusal();
        assert!(message.starts_with("error: ") && message.contains(reason), "{line}: {message}");
    }
    assert!(!root().join("log").exists());
}

#[test]
fn every_command_takes_every_kind_of_model() {
    let scratch = Scratch::new();
    let text = scratch.write("m.pl", "X in 1..3, Y in 1..3, X #< Y.");
    let flatzinc = scratch.write(
        "m.fzn",
        "var 1..3: x :: output_var; var 1..3: y :: output_var;
         constraint int_lt(x, y); solve satisfy;",
    );
    let minizinc = scratch.write("m.mzn", "int: n; var 1..n: x; var 1..n: y; constraint x < y;");
    let data = scratch.write("m.dzn", "n = 3;");
    let mut models = vec![vec![&*text], vec![&*flatzinc]];
    if has_tool("minizinc") {
        models.extend([vec![&*minizinc, &*data], vec!["-D", "n=3", &*minizinc]]);
    }
    for model in &models {
        assert_eq!(tallyfd(&[&["count"], &model[..]].concat()).success(), "3\n");
        assert_eq!(tallyfd(&[&["solve"], &model[..]].concat()).success(), "X = 1, Y = 2\n");
    }
    models.extend([
        vec!["queens", "4"],
        vec!["coloring", "examples/petersen.col", "--colors", "3"],
        vec!["hamiltonian", "examples/grid.col"],
        vec!["subset-sum", "--target", "-1", "3", "-4", "-1"],
        vec!["knapsack", "examples/knapsack.txt"],
        vec!["tsp", "examples/cities.tsp"],
    ]);
    for (model, command) in models.iter().flat_map(|model| MODEL_COMMANDS.map(|c| (model, c))) {
        let answer = tallyfd(&[&[command, "--json", "--stats"], &model[..]].concat());
        assert!(answer.stderr.contains("counted variables: "), "{answer:?}");
        assert_eq!(answer.json(0)["complete"], true, "{command} {model:?}");
    }
}

#[test]
fn a_bad_file_gets_its_line_and_a_caret() {
    let message = tallyfd_with_input(&["count", "-"], "X in 1..3,\nX #= = 2.").refusal();
    assert!(
        message.starts_with("error: standard input:2:") && message.ends_with("^\n"),
        "{message}"
    );
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let scratch = Scratch::new();
    for (command, name) in [("count", "huge.pl"), ("count", "huge.fzn"), ("merge", "huge.log")] {
        let path = scratch.path(name);
        std::fs::File::create(&path).unwrap().set_len(1 << 36).unwrap();
        assert!(tallyfd(&[command, &path]).refusal().contains("larger than the limit"));
    }
}

#[test]
fn help_names_every_model_and_each_has_its_own() {
    let general = run("--help").success();
    for recipe in cp_models::registry() {
        assert!(general.contains(recipe.about) && run("solve -h").success().contains(recipe.about));
        let help = tallyfd(&["count", recipe.name, "--help"]).success();
        assert!(help.contains(&format!("Usage: tallyfd count {}", recipe.name)), "{help}");
        assert!(
            recipe.arguments.iter().all(|argument| help.contains(&argument.help[..12])),
            "{help}"
        );
    }
}

#[test]
#[cfg(unix)]
fn every_example_in_the_help_runs() {
    let scratch = Scratch::with_samples();
    let models = cp_models::registry().iter().map(|recipe| format!("count {}", recipe.name));
    let pages = MODEL_COMMANDS.into_iter().chain(["merge", "completions"]).map(String::from);
    for page in pages.chain(models) {
        let help = run(&format!("{page} --help")).success();
        let (_, examples) = help.split_once("Examples:\n").expect("each page has examples");
        scratch.shell(&format!("set -e\n{examples}")).success();
    }
}

#[test]
fn completions_offer_commands_models_and_options() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = tallyfd(&["completions", shell]).success();
        assert!(["sample", "queens", "checkpoint"].iter().all(|word| script.contains(word)));
    }
    let complete = |line: &str| {
        let script = format!(
            r#"source /dev/stdin <<<"$(tallyfd completions bash)"; COMP_WORDS=({line})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _tallyfd tallyfd "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        shell(&script).success()
    };
    assert_eq!(complete("tallyfd count que"), "queens\n");
    assert_eq!(complete("tallyfd count queens 8 --pai"), "--pairwise\n");
    assert_eq!(complete("tallyfd count queens --simd p"), "portable\n");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for command in ["solve queens 20 --all --labeling ff", "show queens 200", "count queens 0..11"]
    {
        let outcome = shell(&format!("tallyfd {command} | head -n 1"));
        assert_eq!(outcome.stderr, "");
        assert_eq!(outcome.success().lines().count(), 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_an_error() {
    let outcome = shell("tallyfd count queens 4 >/dev/full");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stderr.contains("No space left"), "{outcome:?}");
}
