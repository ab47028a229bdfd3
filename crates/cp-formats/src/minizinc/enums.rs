//! The names of enums' values, which `tallyfd_names.mzn` writes into the FlatZinc.

use std::collections::{BTreeMap, HashMap};

/// What each value of an enum is called in the model, such as `red` or `Node(2)`.
pub type ValueNames = BTreeMap<i64, String>;

const CALL: &str = "constraint tallyfd_name(";

/// Takes the names out of the FlatZinc, and gives them by owner: a part of an output, or the place
/// of an expression.
pub(super) fn extract(fzn: &mut String) -> HashMap<String, ValueNames> {
    let mut names = HashMap::<_, ValueNames>::new();
    if !fzn.contains(CALL) {
        return names;
    }
    let (ours, others): (Vec<_>, Vec<_>) = fzn.lines().partition(|line| line.starts_with(CALL));
    for (owner, value, name) in ours.into_iter().filter_map(arguments) {
        names.entry(owner).or_default().insert(value, name);
    }
    *fzn = others.join("\n");
    names
}

fn arguments(line: &str) -> Option<(String, i64, String)> {
    let (inside, _) = line.strip_prefix(CALL)?.split_once("\")")?;
    serde_json::from_str(&format!("[{}\"]", inside.replace("\\'", "'"))).ok()
}
