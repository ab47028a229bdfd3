//! `--checkpoint`, `--shard` and `tallyfd merge`
#![cfg(unix)]

mod resuming;
mod shards;
mod upgrades;

use serde_json::Value;
use std::fs;
use tallyfd_tests::{Outcome, Scratch, tallyfd};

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

fn merge<'a>(logs: impl IntoIterator<Item = &'a String>) -> Outcome {
    tallyfd(&["merge"].into_iter().chain(logs.into_iter().map(String::as_str)).collect::<Vec<_>>())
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
