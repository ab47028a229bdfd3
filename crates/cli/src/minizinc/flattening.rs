//! The ways in which MiniZinc is asked to flatten a model: each has its flags and its library.
//!
//! What `show` prints and what a log's fingerprint covers depend on both, so a flattening never
//! changes once it is released. To keep another global whole, put its file in `library/current`
//! and name it in [`CURRENT`].

use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flattening {
    /// That of release 0.1, for `show` and for the logs that 0.1 began.
    Released,
    /// For everything else, and for the installed solver.
    Current,
}

type Files = &'static [(&'static str, &'static str)];

macro_rules! embed {
    ($folder:literal: $($name:literal,)*) => {
        &[$((
            concat!($name, ".mzn"),
            include_str!(concat!("library/", $folder, "/", $name, ".mzn")),
        )),*]
    };
}

/// These are added to the released files, and replace any of the same name.
const CURRENT: Files = embed!["current":
    "fzn_connected",
    "fzn_dpath_enum",
    "fzn_dpath_int",
    "fzn_dtree_enum",
    "fzn_dtree_int",
    "fzn_path_enum",
    "fzn_path_int",
    "fzn_reachable_enum",
    "fzn_reachable_int",
    "fzn_steiner",
    "fzn_subcircuit",
    "fzn_tree_enum",
    "fzn_tree_int",
    "tallyfd_counted",
    "tallyfd_graphs",
    "tallyfd_statistic",
];

/// A model reads these only if it includes them, so every flattening can have them.
const SHARED: Files = embed!["shared":
    "tallyfd_symmetry",
];

const RELEASED: Files = embed!["released":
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

impl Flattening {
    pub(super) fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Released => &[],
            // With compression, MiniZinc 2.6 writes some clauses in a new order on each run.
            Self::Current => &["--no-chain-compression"],
        }
    }

    /// The text of each file of the library, by name.
    pub(super) fn library(self) -> BTreeMap<&'static str, &'static str> {
        let layers: &[Files] = match self {
            Self::Released => &[SHARED, RELEASED],
            Self::Current => &[SHARED, RELEASED, CURRENT],
        };
        layers.concat().into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use std::path::Path;

    #[test]
    fn every_file_is_embedded_and_none_hides_a_top_level_global() {
        let library = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/minizinc/library");
        for (folder, files) in [("shared", SHARED), ("released", RELEASED), ("current", CURRENT)] {
            assert_eq!(fs::read_dir(library.join(folder)).unwrap().count(), files.len());
            for (name, _) in files {
                assert!(["fzn_", "redefinitions", "tallyfd"].iter().any(|s| name.starts_with(s)));
            }
        }
    }

    #[test]
    fn the_released_library_is_as_it_was_released() {
        let text: String = RELEASED.iter().flat_map(|file| file.1.lines()).collect();
        assert_eq!(crc32fast::hash(text.as_bytes()), 0x6e36_64bb);
    }
}
