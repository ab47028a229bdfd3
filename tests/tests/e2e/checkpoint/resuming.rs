//! One log, through stops, faults and mistakes.

use super::{
    COLOURINGS_16, assert_refused_untouched, changed, count, finished_units, grid_colouring, text,
};
use serde_json::{Value, json};
use std::fs;
use std::time::Duration;
use tallyfd_tests::{Outcome, Scratch, run, shell, signal, start, tallyfd, wait_for};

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

#[test]
fn a_refused_model_leaves_no_log() {
    let scratch = Scratch::new();
    count(&scratch.write("m.pl", "X #> 0."), &scratch.path("log")).refusal();
    assert!(!fs::exists(scratch.path("log")).unwrap());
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
