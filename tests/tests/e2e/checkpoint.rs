//! `--checkpoint`, `--shard` and `tallyfd merge`
#![cfg(unix)]

use serde_json::{Value, json};
use std::fs;
use std::time::Duration;
use tallyfd_tests::{
    Outcome, Scratch, has_tool, root, run, shell, signal, start, tallyfd, wait_for,
};

fn count(model: &str, log: &str) -> Outcome {
    let words: Vec<_> = model.split(' ').collect();
    tallyfd(&[&["count", "--checkpoint", log], &words[..]].concat())
}

fn text(log: &str) -> String {
    fs::read_to_string(log).unwrap_or_default()
}

fn finished_units(log: &str) -> usize {
    text(log).matches("{\"done\"").count()
}

/// The line with one member changed, and the checksum that the manual describes.
fn changed(line: &str, key: &str, value: Value) -> String {
    let mut record: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
    record.shift_remove("crc");
    record[key] = value;
    let mut body = Value::Object(record).to_string();
    body.pop();
    format!("{body},\"crc\":\"{:08x}\"}}\n", crc32fast::hash(body.as_bytes()))
}

#[track_caller]
fn assert_refused_untouched(model: &str, log: &str, cause: &str) {
    let before = fs::read(log).unwrap();
    let message = count(model, log).refusal();
    assert!(message.contains(cause), "{message}");
    assert_eq!(fs::read(log).unwrap(), before);
}

#[test]
fn a_finished_log_gives_its_count_again_and_stays_as_it_is() {
    let scratch = Scratch::new();
    for (index, model) in [
        "queens 0",
        "queens 3",
        "queens 9",
        "queens --colours 2 --board examples/board.txt",
        "colouring examples/petersen.col --colours 4",
        "hamiltonian examples/grid.col",
        "knapsack examples/knapsack.txt",
        "knapsack examples/knapsack.txt --optimal",
    ]
    .into_iter()
    .enumerate()
    {
        let (log, total) =
            (scratch.path(&index.to_string()), run(&format!("count {model}")).success());
        assert_eq!(count(model, &log).success(), total, "{model}");
        let written = text(&log);
        assert!(written.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
        assert_eq!(count(model, &log).success(), total);
        assert_eq!(tallyfd(&["merge", &log]).success(), total);
        assert_eq!(text(&log), written);
    }
}

#[test]
fn units_depend_on_the_model_alone() {
    let scratch = Scratch::new();
    let settings = [
        "--threads 1",
        "--threads 3 --memory 1K --simd portable --labeling ff,down --seed 5",
        "--without lanes,cache,components,join",
    ];
    let logs = settings.map(|options| {
        let log = scratch.path(options);
        assert_eq!(count(&format!("queens 9 {options}"), &log).success(), "352\n");
        let mut lines: Vec<_> = text(&log).lines().map(String::from).collect();
        lines.sort();
        lines
    });
    assert!(logs[0] == logs[1] && logs[0] == logs[2]);
}

#[test]
fn a_run_killed_at_random_moments_ends_with_the_right_count() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    let mut rng = fastrand::Rng::with_seed(7);
    let mut kills = 0;
    let outcome = loop {
        let before = finished_units(&log);
        let mut child =
            start(&["count", "queens", "12", "--without", "lanes,cover", "--checkpoint", &log]);
        // Every other run gets further than the last. The rest die as they start, plan or resume.
        if kills % 2 == 1 {
            let units = text(&log).matches("{\"unit\"").count();
            let goal = before + rng.usize(1..=1 + units / 8);
            wait_for(|| finished_units(&log) >= goal || child.try_wait().unwrap().is_some());
        }
        std::thread::sleep(Duration::from_micros(rng.u64(..1 + 500 * kills)));
        child.kill().unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        assert!(finished_units(&log) + 1 >= before, "work was lost");
        if outcome.status.is_some() {
            break outcome;
        }
        kills += 1;
    };
    assert!(kills > 0);
    assert_eq!(outcome.success(), "14200\n");
    assert_eq!(finished_units(&log), text(&log).matches("{\"unit\"").count(), "work was repeated");
}

#[test]
fn a_log_cut_at_any_byte_resumes() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    count("queens 8", &log).success();
    let whole = fs::read(&log).unwrap();
    let header = whole.iter().position(|&byte| byte == b'\n').unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let random: Vec<_> = (0..20).map(|_| rng.usize(..whole.len())).collect();
    for cut in
        [0, 1, 40, header, header + 1, whole.len() - 9, whole.len() - 1].into_iter().chain(random)
    {
        fs::write(&log, &whole[..cut]).unwrap();
        assert_eq!(count("queens 8", &log).success(), "92\n", "cut at {cut}");
        assert_eq!(tallyfd(&["merge", &log]).success(), "92\n", "cut at {cut}");
    }
}

#[test]
fn a_full_disk_ends_the_run_and_loses_nothing() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    count("queens 11", &log).success();
    let (plan, all) = (text(&log).find("{\"done\"").unwrap(), text(&log).len());
    for room in [plan / 2, (plan + all) / 2] {
        fs::remove_file(&log).unwrap();
        // A limit on the size of files fails a write part way through, as a full disk does.
        let blocks = room / 1024;
        let outcome =
            shell(&format!("ulimit -f {blocks}; tallyfd count queens 11 --checkpoint '{log}'"));
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{outcome:?}");
        assert!(outcome.stderr.contains("cannot write to") && outcome.stderr.contains("resume"));
        let kept = text(&log);
        assert_eq!(count("queens 11", &log).success(), "2680\n");
        assert!(text(&log).starts_with(&kept[..kept.rfind('\n').unwrap_or(0)]));
    }
}

#[test]
fn a_second_process_is_refused_and_a_signal_says_how_to_resume() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    let first = start(&["count", "queens", "20", "--threads", "1", "--checkpoint", &log]);
    wait_for(|| !text(&log).is_empty());
    let second = count("queens 20 --time-limit 10s", &log);
    signal(&first, "TERM");
    let first = Outcome::from(first.wait_with_output().unwrap());
    assert!(second.refusal().contains("in use by another process"));
    assert_eq!((first.status, &*first.stdout), (Some(3), ""));
    assert!(first.stderr.contains("Run the same command again to resume"), "{first:?}");
}

#[test]
fn a_saved_layer_is_not_taken_for_that_of_another_sweep() {
    let (width, cells) = (17, 0..17 * 40);
    let across = cells.clone().filter(|cell| cell % width > 0).map(|cell| (cell - 1, cell));
    let down = cells.clone().skip(width).map(|cell| (cell - width, cell));
    let edges: String = across.chain(down).map(|(a, b)| format!("X{a} #\\= X{b}, ")).collect();
    let cells = Vec::from_iter(cells.map(|cell| format!("X{cell}"))).join(", ");
    let scratch = Scratch::new();
    let model = scratch.write("m.pl", format!("[{cells}] ins 1..3, {edges} Free in 1..5."));
    let log = scratch.path("log");
    let has_layer = || {
        let mut names =
            fs::read_dir(scratch.path(".")).unwrap().map(|own| own.unwrap().file_name());
        names.any(|name| {
            name.to_str().unwrap().strip_prefix("log.layer-").is_some_and(|key| key != "new")
        })
    };

    let mut first = start(&["count", &model, "--threads", "1", "--checkpoint", &log]);
    wait_for(|| has_layer() || first.try_wait().unwrap().is_some());
    first.kill().and_then(|()| first.wait()).unwrap();
    // Without components, the free variable is part of the sweep and no longer a factor beside it.
    let total = "179701034905578129701039955807906093516985699801668379661297041571369802301575839\
        37728254954851376818647301082024647106735333450283190\n";
    assert_eq!(count(&format!("{model} --without components"), &log).success(), total);
    assert_eq!(tallyfd(&["merge", &log]).success(), total);
    assert!(!has_layer());
}

#[test]
fn a_wrong_log_is_refused_and_left_as_it_was() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    count("queens 8", &log).success();
    let good = text(&log);
    // Torn, so that there is something that a careless refusal would mend.
    fs::write(&log, &good[..good.len() - 9]).unwrap();
    assert_refused_untouched("queens 9", &log, "another model: queens 8");
    assert_refused_untouched("queens 8 --shard 1/2", &log, "shard 1/1, not of shard 1/2");

    let lines: Vec<_> = good.split_inclusive('\n').collect();
    let (header, last) = (lines[0], lines[lines.len() - 1]);
    let first_done = good.lines().position(|line| line.starts_with("{\"done\"")).unwrap() + 1;
    let corrupt = format!("log:{first_done}: the line is corrupt");
    let cases = [
        (good.replacen("\"count\":\"", "\"count\":\"1", 1), corrupt.as_str()),
        (good.clone() + &changed(last, "count", json!("999")), "disagree"),
        (good.replace(header, &changed(header, "version", json!(3))), "newer"),
        (good.replace(header, &changed(header, "denominator", json!("3"))), "denominator"),
        (
            good.replace(lines[2], &changed(lines[2], "where", json!([["Nobody", [[1, 1]]]])))
                .split_inclusive('\n')
                .take(first_done - 1)
                .collect(),
            "\"Nobody\", which the model lacks",
        ),
        ("my thesis".into(), "not a tallyfd log"),
        ("{\"name\": \"other.jsonl\"}\n".into(), "not a tallyfd log"),
    ];
    for (contents, cause) in cases {
        fs::write(&log, contents).unwrap();
        assert_refused_untouched("queens 8", &log, cause);
    }
    assert!(count("queens 8", &scratch.path("")).refusal().contains("no ordinary file"));
    assert!(count("queens 8", &scratch.path("no/folder")).refusal().contains("cannot open"));
}

#[test]
fn a_log_belongs_to_what_its_model_says_and_not_to_its_file() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    let model = scratch.write("m.pl", "[X, Y] ins 1..9, X #< Y, labeling([min(X)], [X, Y]).");
    assert_eq!(count(&model, &log).success(), "36\n");
    let copy = scratch.write("copy.pl", "% Same.\r\n[X,Y] ins 1..9,X#<Y,labeling([min(X)],[X,Y]).");
    assert_eq!(count(&copy, &log).success(), "36\n");
    assert_refused_untouched(&format!("{model} --optimal"), &log, "without --optimal");
    scratch.write("m.pl", "[X, Y] ins 1..9, X #=< Y, labeling([min(X)], [X, Y]).");
    assert_refused_untouched(&model, &log, "has changed");
}

/// The log as another release might have begun it: its model in other words, and no unit done.
fn reworded(log: &str, from: &str, to: &str) {
    let whole = text(log);
    let lines: Vec<_> = whole.split_inclusive('\n').filter(|l| !l.starts_with("{\"done")).collect();
    let stored: Value = serde_json::from_str(lines[1]).unwrap();
    let stored = stored["text"].as_str().unwrap();
    assert!(stored.contains(from), "{stored}");
    let header = changed(lines[0], "model", json!("0"));
    let model = changed(lines[1], "text", json!(stored.replace(from, to)));
    fs::write(log, [header, model, lines[2..].concat()].concat()).unwrap();
}

#[test]
fn a_log_outlives_a_change_in_how_its_model_is_built_or_printed() {
    let scratch = Scratch::new();
    let (log, board) = (scratch.path("log"), scratch.write("board", "1111\n1111\n1111\n1111\n"));
    let model = format!("queens --board {board}");
    count(&model, &log).success();
    reworded(&log, "all_different", "all_distinct");
    assert_eq!(count(&model, &log).success(), "2\n");
    scratch.write("board", "1011\n1111\n1111\n1111\n");
    assert_refused_untouched(&model, &log, "has changed");

    // Standard input has no digest, but the stored text still prints as the model does.
    let piped =
        |text: &str| scratch.shell(&format!("echo '{text}' | tallyfd count - --checkpoint piped"));
    piped("X in 1..9, X #> 2.").success();
    reworded(&scratch.path("piped"), "X #> 2", "(X #> 2)");
    assert!(piped("X in 1..9, X #> 3.").refusal().contains("another model"));
    assert_eq!(piped("X in 1..9, X #> 2.").success(), "7\n");
}

#[test]
fn a_program_that_gives_another_model_resumes_only_after_an_upgrade() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write(
        "p.pl",
        ":- use_module(library(clpfd)).
         p(X) :- getenv('MOST', Text), atom_number(Text, N), X in 1..N, label([X]).",
    );
    let count = |most: u32| {
        scratch.shell(&format!("MOST={most} tallyfd count p.pl --goal 'p(X)' --checkpoint log"))
    };
    assert_eq!(count(5).success(), "5\n");
    assert!(count(6).refusal().contains("another model"));
    let whole = text(&scratch.path("log"));
    let (header, rest) = whole.split_once('\n').unwrap();
    scratch.write("log", changed(header, "interpreter", json!("SWI-Prolog 8")) + rest);
    assert_eq!(count(6).success(), "5\n");
}

#[test]
fn a_refused_model_leaves_no_log() {
    let scratch = Scratch::new();
    count(&scratch.write("m.pl", "X #> 0."), &scratch.path("log")).refusal();
    assert!(!fs::exists(scratch.path("log")).unwrap());
}

/// Each was half finished by the release that began its format. None may be made anew: a
/// refusal here means that a model prints differently, and that users' logs of it are stranded.
#[test]
fn the_logs_of_every_format_can_be_finished() {
    let scratch = Scratch::new();
    let cases = [
        ("queens", "queens 8", 92),
        ("board", "queens --colours 2 --board @/board.txt", 24),
        ("colouring", "colouring @/graph.col --colours 4", 24),
        ("hamiltonian", "hamiltonian @/graph.col", 3),
        ("subset-sum", "subset-sum --target 4 1 2 3 4 -1", 4),
        ("knapsack", "knapsack @/items.txt", 12),
        ("tsp", "tsp @/cities.txt", 3),
        ("optimal", "tsp @/cities.txt --optimal", 3),
        ("text", "@/model.pl", 75),
        ("flatzinc", "@/model.fzn", 12),
    ];
    for (name, model, total) in cases {
        let old =
            fs::read_to_string(root().join(format!("tests/logs/format-1/{name}.log"))).unwrap();
        let log = scratch.write(name, &old);
        assert!(tallyfd(&["merge", &log]).refusal().contains("unfinished"));
        let model = model.replace('@', "tests/logs/format-1");
        assert_eq!(count(&model, &log).success(), format!("{total}\n"), "{name}");
        assert!(text(&log).starts_with(&old));
    }
}

/// As above, for what release 0.2 added: a goal's alternatives, and its own flattening.
#[test]
fn the_logs_of_a_program_and_of_a_minizinc_model_can_be_finished() {
    let scratch = Scratch::new();
    let cases = [
        ("swipl", "program", "program.pl --goal subset(Xs)", "50\n"),
        ("minizinc", "trees", "model.mzn", "96\n"),
    ];
    for (_, name, model, total) in cases.into_iter().filter(|case| has_tool(case.0)) {
        let old = fs::read_to_string(root().join(format!("tests/logs/0.2/{name}.log"))).unwrap();
        let log = scratch.write(name, &old);
        assert!(tallyfd(&["merge", &log]).refusal().contains("unfinished"));
        let resumed = count(&format!("tests/logs/0.2/{model}"), &log);
        if !resumed.stderr.contains("MiniZinc has changed from 2.6.4") {
            assert_eq!(resumed.success(), total);
            assert!(text(&log).starts_with(&old));
        }
    }
}

fn log_of_0_3(name: &str) -> String {
    fs::read_to_string(root().join(format!("tests/logs/0.3/{name}.log"))).unwrap()
}

/// As above, for version 2, whose logs hold their model's text and a digest of its inputs.
#[test]
fn the_logs_of_release_0_3_can_be_finished_and_merged() {
    let scratch = Scratch::new();
    let cases = [
        (None, "queens", "queens 7", "40\n"),
        (None, "digits", "@/digits.pl", "38\n"),
        (None, "formula", "@/formula.cnf", "22\n"),
        (None, "weighted", "@/weighted.pl", "275/12\n"),
        (Some("minizinc"), "menage", "@/menage.mzn -D n=6", "80\n"),
        (Some("swipl"), "subsets", "@/subsets.pl --goal rising(Xs)", "41\n"),
    ];
    for (_, name, model, total) in cases.into_iter().filter(|case| case.0.is_none_or(has_tool)) {
        let (model, old) = (model.replace('@', "tests/logs/0.3"), log_of_0_3(name));
        // With another fingerprint, it is as if an upgrade had changed what the inputs give.
        let (header, rest) = old.split_once('\n').unwrap();
        let header = changed(&changed(header, "model", json!("0")), "release", json!("0.0.0"));
        for old in [&old, &(header + rest)] {
            let log = scratch.write(name, old);
            assert!(tallyfd(&["merge", &log]).refusal().contains("unfinished"));
            assert_eq!(count(&model, &log).success(), total, "{name}");
            assert!(text(&log).starts_with(old));
            assert_eq!(tallyfd(&["merge", &log]).success(), total, "{name}");
        }
    }
}

#[test]
fn the_residues_of_release_0_3_can_be_finished_and_merged() {
    let scratch = Scratch::new();
    let logs = ["grid-1", "grid-2"].map(|name| scratch.write(name, log_of_0_3(name)));
    assert!(merge(&logs).refusal().contains("unfinished: shard 2/2"));
    count("colouring tests/logs/0.3/grid.txt --colours 3 --shard 2/2", &logs[1]).success();
    assert!(text(&logs[1]).starts_with(&log_of_0_3("grid-2")));
    assert_eq!(merge(&logs).success(), COLOURINGS_14);
}

fn shards(scratch: &Scratch, model: &str, of: usize) -> Vec<String> {
    let shard = |number| {
        let log = scratch.path(&format!("{number}-of-{of}.log"));
        assert_eq!(count(&format!("{model} --shard {number}/{of}"), &log).success(), "");
        log
    };
    (1..=of).map(shard).collect()
}

fn merge<'a>(logs: impl IntoIterator<Item = &'a String>) -> Outcome {
    tallyfd(&["merge"].into_iter().chain(logs.into_iter().map(String::as_str)).collect::<Vec<_>>())
}

#[test]
fn shards_add_up_however_they_are_given() {
    let scratch = Scratch::new();
    let (quarters, halves) = (shards(&scratch, "queens 10", 4), shards(&scratch, "queens 10", 2));
    assert_eq!(merge(quarters.iter().rev()).success(), "724\n");
    assert_eq!(merge(quarters.iter().chain(&quarters).chain(&halves)).success(), "724\n");
    assert_eq!(merge([&halves[0], &quarters[1], &quarters[3]]).success(), "724\n");
    assert_eq!(merge(halves.iter().chain([&"--json".into()])).json(0)["count"], "724");

    let part = |number: usize| {
        let answer =
            count(&format!("queens 10 --json --shard {number}/2"), &halves[number - 1]).json(0);
        assert_eq!(answer["count"], json!(null));
        answer["shard_count"].as_str().unwrap().parse::<u64>().unwrap()
    };
    assert_eq!(part(1) + part(2), 724);
}

#[test]
fn there_may_be_more_shards_than_units() {
    let scratch = Scratch::new();
    assert_eq!(merge(&shards(&scratch, "queens 1", 3)).success(), "1\n");
}

#[test]
fn merge_names_the_missing_and_the_unfinished_shards() {
    let scratch = Scratch::new();
    let logs = shards(&scratch, "queens 10", 6);
    let torn = text(&logs[0]);
    fs::write(&logs[0], &torn[..torn.len() - 9]).unwrap();
    fs::write(&logs[1], "").unwrap();
    let given = [&logs[0], &logs[1], &logs[4]];
    let message = merge(given).refusal();
    assert!(message.ends_with("missing: shards 2-4,6 of 6\nunfinished: shard 1/6\n"), "{message}");
    assert_eq!(
        merge(given.into_iter().chain([&"--json".into()])).json(2),
        json!({"count": null, "complete": false, "shards": 6, "missing": [2, 3, 4, 6], "unfinished": [1]})
    );
    assert!(merge([&logs[1]]).refusal().contains("empty"));
}

#[test]
fn merge_refuses_logs_that_disagree_or_do_not_belong_together() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    let (logs, others) = (shards(&scratch, "queens 8", 2), shards(&elsewhere, "queens 9", 2));
    let message = merge([&logs[0], &others[1]]).refusal();
    assert!(message.contains("different models, queens 8 and queens 9"), "{message}");

    let second = text(&logs[1]);
    let last = second.split_inclusive('\n').next_back().unwrap();
    let liar = scratch.write("liar", second.replace(last, &changed(last, "count", json!("999"))));
    assert!(merge([&logs[0], &logs[1], &liar]).refusal().contains("disagree on unit"));

    let replanned: String = second.lines().map(|line| changed(line, "plan", json!("0"))).collect();
    let replanned = scratch.write("replanned", replanned);
    assert!(merge([&logs[0], &replanned]).refusal().contains("different units"));
}

/// The arguments for the 3-colourings of a square grid.
fn grid_colouring(scratch: &Scratch, side: usize) -> String {
    let cells = 0..side * side;
    let across = cells.clone().filter(|cell| cell % side > 0).map(|cell| (cell - 1, cell));
    let edges = across.chain(cells.skip(side).map(|cell| (cell - side, cell)));
    let text = String::from_iter(edges.map(|(a, b)| format!("{a} {b}\n")));
    format!("colouring {} --colours 3", scratch.write("grid.txt", text))
}

const COLOURINGS_14: &str = "2431230248440492143441531197521805731152\n";
const COLOURINGS_16: &str = "935769714691157683602523569853296296639974044532200\n";

#[test]
fn shards_divide_a_sweep_by_residues() {
    let scratch = Scratch::new();
    let model = grid_colouring(&scratch, 14);
    let logs = ["1/4", "2/2", "3/4"].map(|shard| {
        let log = scratch.path(&shard.replace('/', "-"));
        assert_eq!(count(&format!("{model} --shard {shard}"), &log).success(), "");
        assert!(finished_units(&log) >= 2 && text(&log).contains("\"modulus\""));
        log
    });
    assert!(tallyfd(&["merge", &logs[0], &logs[1]]).refusal().contains("shard 3/4"));
    assert_eq!(tallyfd(&["merge", &logs[0], &logs[1], &logs[2]]).success(), COLOURINGS_14);

    // A run that ends between two residues leaves the others to the next.
    let log = scratch.path("whole");
    assert_eq!(count(&model, &log).success(), COLOURINGS_14);
    let whole = text(&log);
    let (rest, last) = whole.trim_end().rsplit_once('\n').unwrap();
    fs::write(&log, rest).unwrap();
    assert_eq!(count(&model, &log).success(), COLOURINGS_14);
    fs::write(&log, format!("{rest}\n{}", changed(last, "count", json!("1")))).unwrap();
    assert_refused_untouched(&model, &log, "contradict each other");
    assert!(tallyfd(&["merge", &log]).refusal().contains("contradict each other"));
}

#[test]
fn a_spilled_sweep_survives_faults_and_other_flags() {
    let scratch = Scratch::new();
    let (model, log) = (grid_colouring(&scratch, 16), scratch.path("log"));
    fs::create_dir(scratch.path("spill")).unwrap();
    let count = format!("tallyfd count {model} --only sweep --checkpoint log");
    for (fault, flags, status) in [
        ("ulimit -f 200;", "--memory 1M --threads 1", 1),
        ("timeout --preserve-status -s TERM 0.6", "--memory 4M --threads 2", 3),
        ("timeout --foreground -s KILL 0.5", "--memory 5M --threads 1", 137),
        ("ulimit -f 600;", "--memory 4M --threads 3", 1),
        ("timeout --preserve-status -s HUP 0.6", "--memory 6M --without components", 3),
    ] {
        let outcome = scratch.shell(&format!("export TMPDIR=spill; {fault} {count} {flags}"));
        match outcome.status {
            Some(0) => assert_eq!(outcome.stdout, COLOURINGS_16),
            other => assert_eq!((other, &*outcome.stdout), (Some(status), ""), "{outcome:?}"),
        }
        assert_eq!(fs::read_dir(scratch.path("spill")).unwrap().count(), 0);
    }
    assert_eq!(scratch.shell(&count).success(), COLOURINGS_16);
    assert_eq!(tallyfd(&["merge", &log]).success(), COLOURINGS_16);
}
