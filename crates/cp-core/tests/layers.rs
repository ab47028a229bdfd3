//! Holds each folder of `src` to using only the layers that `lib.rs` declares before it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The layer behind each name at the crate's root, as its place in the order.
fn ranks(lib: &str) -> BTreeMap<String, usize> {
    let (mut ranks, mut layers) = (BTreeMap::new(), 0);
    for statement in product_code(lib).split(';') {
        match words(statement).filter(|&word| word != "pub").collect::<Vec<_>>()[..] {
            ["mod", layer] => {
                ranks.insert(layer.to_owned(), layers);
                layers += 1;
            }
            ["use", layer, ref names @ ..] => {
                let rank = ranks[layer];
                // A function may share a layer's name, and paths mean the layer.
                names.iter().for_each(|&name| _ = ranks.entry(name.into()).or_insert(rank));
            }
            _ => {}
        }
    }
    ranks
}

/// A file without its comments and its closing tests.
fn product_code(text: &str) -> String {
    let code = text.split("mod tests {").next().unwrap_or_default();
    code.lines().map(|line| line.split("//").next().unwrap_or_default()).collect()
}

/// The names that `code` takes from the crate's root, which is `depth` modules above it.
fn imports(code: &str, depth: usize) -> Vec<&str> {
    let mut names = Vec::new();
    for root in ["crate::".to_owned(), "super::".repeat(depth)] {
        for (at, _) in code.match_indices(&root) {
            let path = &code[at + root.len()..];
            match path.strip_prefix('{').and_then(|list| list.split('}').next()) {
                Some(list) => names.extend(list.split(',').filter_map(|item| words(item).next())),
                None => names.extend(words(path).next()),
            }
        }
    }
    names
}

fn product_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths =
        paths.filter(|path| !path.file_stem().unwrap().to_str().unwrap().ends_with("tests"));
    let files =
        paths.flat_map(|path| if path.is_dir() { product_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).collect()
}

#[test]
fn no_layer_imports_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let ranks = ranks(&fs::read_to_string(source.join("lib.rs")).unwrap());
    let (mut checked, mut faults) = (0, Vec::new());
    for file in product_files(&source) {
        let inside = file.strip_prefix(&source).unwrap();
        let layer = inside.iter().next().unwrap().to_str().unwrap();
        if layer == "lib.rs" || layer == "testing" {
            continue;
        }
        let depth = inside.iter().count() - usize::from(inside.ends_with("mod.rs"));
        for name in imports(&product_code(&fs::read_to_string(&file).unwrap()), depth) {
            checked += 1;
            if ranks.get(name).is_none_or(|&rank| rank > ranks[layer]) {
                faults.push(format!("{} imports {name}", inside.display()));
            }
        }
    }
    assert!(checked > 500, "only {checked} imports were found");
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn imports_are_found_in_every_spelling() {
    let code = "use crate::{A, b::C}; use super::super::d::E; use super::F; crate::g()";
    assert_eq!(imports(code, 2), ["A", "b", "g", "d"]);
}
