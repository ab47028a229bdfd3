//! Dividing a count among logs, and merging them.

use super::{
    COLOURINGS_14, assert_refused_untouched, changed, count, finished_units, grid_colouring, merge,
    text,
};
use serde_json::json;
use std::fs;
use tallyfd_tests::{Scratch, tallyfd};

fn shards(scratch: &Scratch, model: &str, of: usize) -> Vec<String> {
    let shard = |number| {
        let log = scratch.path(&format!("{number}-of-{of}.log"));
        assert_eq!(count(&format!("{model} --shard {number}/{of}"), &log).success(), "");
        log
    };
    (1..=of).map(shard).collect()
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
