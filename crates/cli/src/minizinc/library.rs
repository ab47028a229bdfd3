//! The solver library and its configuration, which tell MiniZinc what to leave to tallyfd.

use serde_json::json;
use std::path::{Path, PathBuf};
use std::{fs, io};

const CONFIGURATION: &str = "tallyfd.msc";
const FOLDER: &str = "tallyfd-mznlib";

/// The first line of each library file as written, by which a later release knows its own.
const MARK: &str = "% Part of tallyfd's solver library. Installing again replaces it.\n";

macro_rules! embed {
    ($($name:literal,)*) => {
        &[$((concat!($name, ".mzn"), include_str!(concat!("library/", $name, ".mzn")))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "fzn_all_different_int",
    "fzn_circuit",
    "fzn_count_eq",
    "fzn_count_geq",
    "fzn_count_gt",
    "fzn_count_leq",
    "fzn_count_lt",
    "fzn_count_neq",
    "fzn_cumulative",
    "fzn_disjunctive",
    "fzn_disjunctive_strict",
    "fzn_global_cardinality",
    "fzn_global_cardinality_closed",
    "fzn_global_cardinality_low_up",
    "fzn_global_cardinality_low_up_closed",
    "fzn_inverse",
    "fzn_lex_less_bool",
    "fzn_lex_less_int",
    "fzn_lex_lesseq_bool",
    "fzn_lex_lesseq_int",
    "fzn_regular",
    "fzn_regular_nfa",
    "fzn_regular_nfa_set",
    "fzn_regular_set",
    "fzn_table_bool",
    "fzn_table_bool_reif",
    "fzn_table_int",
    "fzn_table_int_reif",
    "redefinitions",
    "redefinitions-2.0",
    "tallyfd",
];

/// Writes the library and a configuration for it into `folder`, and gives the latter's path.
pub(super) fn write(folder: &Path, executable: &str) -> io::Result<PathBuf> {
    let library = folder.join(FOLDER);
    fs::create_dir_all(&library)?;
    remove_outdated(&library)?;
    for (name, text) in FILES {
        fs::write(library.join(name), format!("{MARK}{text}"))?;
    }
    let configuration = json!({
        "id": "org.tallyfd.tallyfd",
        "name": "tallyfd",
        "description": "A finite-domain solver that counts solutions exactly",
        "version": env!("CARGO_PKG_VERSION"),
        "executable": executable,
        "mznlib": FOLDER,
        "tags": ["cp", "int"],
        "stdFlags": ["-a", "-n", "-i", "-f", "-p", "-r", "-s", "-t", "-v"],
        "supportsMzn": false,
        "supportsFzn": true,
        "needsSolns2Out": true,
    });
    let path = folder.join(CONFIGURATION);
    fs::write(&path, format!("{configuration:#}\n"))?;
    Ok(path)
}

/// A file that only another release has would make MiniZinc emit what this one cannot read.
fn remove_outdated(library: &Path) -> io::Result<()> {
    for entry in fs::read_dir(library)? {
        let path = entry?.path();
        let is_current = FILES.iter().any(|(name, _)| path.ends_with(name));
        if !is_current && fs::read(&path).is_ok_and(|text| text.starts_with(MARK.as_bytes())) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn every_file_is_embedded_and_none_hides_a_top_level_global() {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "fzn-tallyfd").unwrap();
        let written = names(&folder.path().join(FOLDER));
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/minizinc/library");
        assert_eq!(written, names(&sources));
        for name in written {
            assert!(
                ["fzn_", "redefinitions", "tallyfd"].iter().any(|start| name.starts_with(start))
            );
        }
    }

    #[test]
    fn writing_again_drops_outdated_files_and_keeps_the_users() {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "fzn-tallyfd").unwrap();
        let [old, own] =
            ["fzn_old.mzn", "fzn_own.mzn"].map(|name| folder.path().join(FOLDER).join(name));
        fs::write(&old, format!("{MARK}predicate fzn_old();")).unwrap();
        fs::write(&own, "predicate fzn_own();").unwrap();
        write(folder.path(), "fzn-tallyfd").unwrap();
        assert_eq!((old.exists(), own.exists()), (false, true));
    }

    #[test]
    fn an_awkward_path_stays_one_json_string() {
        let (folder, executable) = (tempfile::tempdir().unwrap(), r#"/a "b"\c/é", "id": "x"#);
        let text = fs::read(write(folder.path(), executable).unwrap()).unwrap();
        let configuration: serde_json::Value = serde_json::from_slice(&text).unwrap();
        assert_eq!(configuration["executable"], executable);
    }
}
