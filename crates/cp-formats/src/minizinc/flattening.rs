//! How MiniZinc is asked to flatten a model: the flags, and the solver library.
//!
//! To keep another global whole, put its file in `library` and name it in [`LIBRARY`].

use std::collections::BTreeMap;

/// How a model is flattened. Only a program that must reproduce an earlier release's flattening
/// needs anything but the default.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flattening {
    /// The text of each file of the solver library, by name.
    pub library: BTreeMap<&'static str, &'static str>,
    /// The options of `minizinc`.
    pub flags: Vec<&'static str>,
    /// Whether what an older MiniZinc is known to flatten wrongly is cured, or else refused.
    pub cures_faults: bool,
    /// Whether the FlatZinc's outputs are counted as they stand. Otherwise a model whose own
    /// outputs would count differently is flattened again.
    pub counts_flat_outputs: bool,
}

impl Default for Flattening {
    fn default() -> Self {
        Self {
            library: LIBRARY.iter().copied().collect(),
            // With compression, MiniZinc 2.6 writes some clauses in a new order on each run. It
            // half-reifies some wrongly, and a count would have to search for each one's Boolean.
            flags: vec![
                "--output-mode",
                "json",
                "--no-chain-compression",
                "--no-half-reifications",
            ],
            cures_faults: true,
            counts_flat_outputs: false,
        }
    }
}

macro_rules! embed {
    ($($name:literal,)*) => {
        &[$((concat!($name, ".mzn"), include_str!(concat!("library/", $name, ".mzn")))),*]
    };
}

const LIBRARY: &[(&str, &str)] = embed![
    "fzn_all_different_int",
    "fzn_circuit",
    "fzn_connected",
    "fzn_connected_reif",
    "fzn_count_eq",
    "fzn_count_geq",
    "fzn_count_gt",
    "fzn_count_leq",
    "fzn_count_lt",
    "fzn_count_neq",
    "fzn_cumulative",
    "fzn_dag",
    "fzn_dconnected",
    "fzn_disjunctive",
    "fzn_disjunctive_strict",
    "fzn_dpath_enum",
    "fzn_dpath_int",
    "fzn_dreachable_enum",
    "fzn_dreachable_int",
    "fzn_dtree_enum",
    "fzn_dtree_int",
    "fzn_global_cardinality",
    "fzn_global_cardinality_closed",
    "fzn_global_cardinality_low_up",
    "fzn_global_cardinality_low_up_closed",
    "fzn_inverse",
    "fzn_inverse_opt",
    "fzn_lex_less_bool",
    "fzn_lex_less_int",
    "fzn_lex_lesseq_bool",
    "fzn_lex_lesseq_int",
    "fzn_path_enum",
    "fzn_path_int",
    "fzn_reachable_enum",
    "fzn_reachable_int",
    "fzn_regular",
    "fzn_regular_nfa",
    "fzn_regular_nfa_set",
    "fzn_regular_set",
    "fzn_steiner",
    "fzn_subcircuit",
    "fzn_table_bool",
    "fzn_table_bool_reif",
    "fzn_table_int",
    "fzn_table_int_reif",
    "fzn_tree_enum",
    "fzn_tree_int",
    "redefinitions",
    "redefinitions-2.0",
    "tallyfd",
    "tallyfd_counted",
    "tallyfd_graphs",
    "tallyfd_names",
    "tallyfd_statistic",
    "tallyfd_symmetry",
    "tallyfd_weights",
];

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use std::path::Path;

    #[test]
    fn every_file_is_embedded_and_none_hides_a_top_level_global() {
        let library = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/minizinc/library");
        assert_eq!(fs::read_dir(library).unwrap().count(), LIBRARY.len());
        for (name, _) in LIBRARY {
            assert!(["fzn_", "redefinitions", "tallyfd"].iter().any(|s| name.starts_with(s)));
        }
    }
}
