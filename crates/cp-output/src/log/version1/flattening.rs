//! How releases 0.1 and 0.2 asked MiniZinc to flatten a model.
//!
//! Their library files are taken from today's library for as long as they are the same there. When
//! one changes, the test of `tests/logs/0.2/library.log` fails: put its old text in [`REPLACED`].

use cp_formats::minizinc::Flattening;

/// The files that MiniZinc reads in place of its own, in release 0.1.
const SINCE_0_1: &str = "fzn_all_different_int fzn_circuit fzn_count_eq fzn_count_geq fzn_count_gt \
    fzn_count_leq fzn_count_lt fzn_count_neq fzn_cumulative fzn_disjunctive fzn_disjunctive_strict \
    fzn_global_cardinality fzn_global_cardinality_closed fzn_global_cardinality_low_up \
    fzn_global_cardinality_low_up_closed fzn_inverse fzn_lex_less_bool fzn_lex_less_int \
    fzn_lex_lesseq_bool fzn_lex_lesseq_int fzn_regular fzn_regular_nfa fzn_regular_nfa_set \
    fzn_regular_set fzn_table_bool fzn_table_bool_reif fzn_table_int fzn_table_int_reif \
    redefinitions redefinitions-2.0";

/// Those that release 0.2 added.
const SINCE_0_2: &str = "fzn_connected fzn_dpath_enum fzn_dpath_int fzn_dtree_enum fzn_dtree_int \
    fzn_path_enum fzn_path_int fzn_reachable_enum fzn_reachable_int fzn_steiner fzn_subcircuit \
    fzn_tree_enum fzn_tree_int";

/// The released text of each file that has since changed.
const REPLACED: &[(&str, &str)] = &[("redefinitions.mzn", "include \"nosets.mzn\";")];

pub(super) fn of_0_1() -> Flattening {
    let flags = vec!["--output-mode", "dzn"];
    Flattening { flags, counts_flat_outputs: true, ..with_library(&[SINCE_0_1]) }
}

pub(super) fn of_0_2() -> Flattening {
    let flags = vec!["--output-mode", "json", "--no-chain-compression"];
    Flattening { flags, ..with_library(&[SINCE_0_1, SINCE_0_2]) }
}

fn with_library(lists: &[&str]) -> Flattening {
    let names: Vec<_> = lists.iter().flat_map(|list| list.split_whitespace()).collect();
    let mut flattening = Flattening { cures_faults: false, ..Flattening::default() };
    flattening.library.extend(REPLACED.iter().copied());
    // A file of our own is read only where it is included.
    flattening.library.retain(|file, _| {
        file.starts_with("tallyfd") || names.contains(&file.trim_end_matches(".mzn"))
    });
    flattening
}
