//! `tallyfd count`

use serde_json::json;
use tallyfd_tests::{run, shell, tallyfd_with_input};

#[test]
fn the_count_stands_alone_on_standard_output() {
    let outcome = run("count queens 8");
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.success(), "92\n");
    assert_eq!(run("count queens 3").success(), "0\n");
    assert_eq!(run("count queens 8 --json").success(), "{\"count\": \"92\", \"complete\": true}\n");
}

#[test]
fn a_count_beyond_128_bits_is_exact() {
    let model = "[A, B, C, D, E] ins 1..10000000000.";
    let count = format!("1{}", "0".repeat(50));
    assert_eq!(tallyfd_with_input(&["count", "-", "--json"], model).json(0)["count"], count);
}

#[test]
fn a_sweep_prints_a_line_for_each_size() {
    let lines = "0 1\n1 1\n2 0\n3 0\n4 2\n5 10\n6 4\n7 40\n8 92\n";
    assert_eq!(run("count queens 0..8").success(), lines);
    assert_eq!(run("count queens 8..8 --unique").success(), "8 12\n");
    assert_eq!(
        run("count queens 3..4 --json").success(),
        "{\"size\": 3, \"count\": \"0\", \"complete\": true}\n\
         {\"size\": 4, \"count\": \"2\", \"complete\": true}\n"
    );
}

#[test]
fn no_setting_changes_a_count() {
    for options in [
        "--threads 3",
        "--simd portable",
        "--simd auto",
        "--memory 1K",
        "--labeling ff,down",
        "--without lanes,cache,components,symmetry,join",
    ] {
        assert_eq!(run(&format!("count queens 9 {options}")).success(), "352\n");
    }
}

#[test]
fn a_simd_level_is_used_or_refused() {
    for level in [cp_core::Simd::Portable, cp_core::Simd::Avx2, cp_core::Simd::Avx512] {
        let outcome = run(&format!("count queens 11 --stats --simd {level}"));
        if level.is_available() {
            assert!(outcome.stderr.contains(&format!("simd: {level}\n")), "{outcome:?}");
            assert_eq!(outcome.success(), "2680\n");
        } else {
            assert!(outcome.refusal().contains("lacks"));
        }
    }
}

#[test]
fn statistics_go_to_standard_error() {
    let outcome = run("count queens 4 --stats --without lanes,cache,components,symmetry,join");
    let lines = outcome.stderr.lines().map(|line| line.split_once(": ").unwrap());
    let (names, values): (Vec<_>, Vec<_>) = lines.unzip();
    assert_eq!(
        names.join(", "),
        "variables, counted variables, methods, simd, symmetries, nodes, failures, lane nodes, \
         cache hits, cache stores, cache evictions, widest layer, reading time, time"
    );
    assert_eq!(values[..5], ["4", "4 (Q1, Q2, Q3, Q4)", "search", "none", "1"]);
    assert_eq!(outcome.success(), "2\n");
}

#[test]
fn an_objective_counts_only_when_asked() {
    let model = "[X, Y] ins 0..3, labeling([min(abs(X-Y))], [X, Y]).";
    assert_eq!(tallyfd_with_input(&["count", "-"], model).success(), "16\n");
    assert_eq!(tallyfd_with_input(&["count", "-", "--optimal"], model).success(), "4\n");
    assert!(tallyfd_with_input(&["count", "-", "--unique"], model).refusal().contains("symmetr"));
}

#[test]
fn an_estimate_cannot_be_mistaken_for_the_count() {
    let text = run("count queens 8 --estimate").success();
    assert!(text.starts_with("estimated count: ") && text.contains("\nestimated time: "), "{text}");
    let answer = run("count queens 20 --estimate --json").json(0);
    assert_eq!((&answer["count"], &answer["complete"]), (&json!(null), &json!(false)));
    let ratio = answer["estimate"]["count"].as_f64().unwrap() / 39_029_188_884.0;
    assert!((0.3..3.0).contains(&ratio) && answer["estimate"]["seconds"].is_number(), "{answer}");
}

#[test]
#[cfg(target_os = "linux")]
fn progress_is_shown_on_a_terminal_alone() {
    let command = "tallyfd count queens 24 --threads 1 --time-limit 1s";
    assert!(!shell(command).stderr.contains("% done"));
    if tallyfd_tests::has_tool("script") {
        let terminal = shell(&format!("script --quiet --return --command '{command}' /dev/null"));
        assert_eq!(terminal.status, Some(3));
        let (progress, last) = terminal.stdout.split_once("Stopped").unwrap();
        assert!(
            progress.contains("% done") && progress.ends_with(" \r") && !last.contains("% done")
        );
    }
}

#[test]
#[cfg(unix)]
fn a_layer_past_the_budget_goes_to_disk_or_ends_the_count_with_the_cause() {
    let (width, cells) = (16, 0..16 * 16);
    let across = cells.clone().filter(|cell| cell % width > 0).map(|cell| (cell - 1, cell));
    let edges = across.chain(cells.skip(width).map(|cell| (cell - width, cell)));
    let scratch = tallyfd_tests::Scratch::new();
    scratch.write("grid.txt", String::from_iter(edges.map(|(a, b)| format!("{a} {b}\n"))));
    let model = "colouring grid.txt --colours 3 --only sweep";
    let spilled = |setting: &str, command: &str| {
        scratch.shell(&format!(
            "mkdir -p spill; {setting} tallyfd {command} {model} --memory 2M && ls -A spill"
        ))
    };
    let total = "935769714691157683602523569853296296639974044532200\n";
    assert_eq!(spilled("TMPDIR=spill", "count").success(), total);
    let roomy = scratch.shell(&format!("tallyfd marginals {model}")).success();
    assert_eq!(spilled("TMPDIR=spill", "marginals").success(), roomy);
    assert_eq!(spilled("TMPDIR=spill", "sample").success().lines().count(), 1);
    for setting in ["TMPDIR=missing", "ulimit -f 100; TMPDIR=spill"] {
        for command in ["count", "marginals", "sample"] {
            let outcome = spilled(setting, command);
            assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{outcome:?}");
            assert!(outcome.stderr.contains("does not fit in memory, and cannot be kept in"));
        }
    }
}

#[test]
fn the_default_memory_budget_respects_the_limit_of_the_process() {
    // Nearly all their sums differ, so the tables outgrow the limit unless they are held back.
    let weights: Vec<_> = (1..=28_u64).map(|i| i.pow(5) * 7_919 % 999_983).collect();
    let target = weights.iter().sum::<u64>() / 2;
    let sums = |half: &[u64]| {
        half.iter().fold(vec![0], |sums, w| sums.iter().flat_map(|&s| [s, s + w]).collect())
    };
    let mut right = sums(&weights[14..]);
    right.sort_unstable();
    let up_to = |sum: u64| right.partition_point(|&other| other < sum);
    let left = sums(&weights[..14]).into_iter().filter_map(|sum| target.checked_sub(sum));
    let expected: usize = left.map(|rest| up_to(rest + 1) - up_to(rest)).sum();
    let weights: Vec<_> = weights.iter().map(u64::to_string).collect();
    let command = format!("tallyfd count subset-sum --target {target} {}", weights.join(" "));
    let outcome = shell(&format!("ulimit -v 150000; {command} --threads 2"));
    assert_eq!(outcome.success(), format!("{expected}\n"));
}
