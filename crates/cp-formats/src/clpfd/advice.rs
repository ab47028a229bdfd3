//! What to say about Prolog that is outside the vocabulary.

use super::terms::shortened;

macro_rules! with_goal {
    ($cause:literal) => {
        concat!(
            $cause,
            "\nTo run a Prolog program, give its file and a goal: \
             tallyfd count FILE.pl --goal 'your_model(Vs)'"
        )
    };
}

pub(super) const CLAUSE: &str =
    with_goal!("this is a clause, but there are no user predicates: the text is one goal.");

pub(super) const ABBREVIATED: &str = "Prolog has cut this answer short. Print it again after\n  \
     ?- set_prolog_flag(answer_write_options, [quoted(true), max_depth(0)]).";

/// The predicates that a goal may call, with their numbers of arguments.
const PREDICATES: &[(&str, &[usize])] = &[
    ("all_different", &[1]),
    ("all_distinct", &[1]),
    ("automaton", &[3, 8]),
    ("chain", &[2]),
    ("circuit", &[1]),
    ("connected", &[2]),
    ("cumulative", &[1, 2]),
    ("dag", &[2]),
    ("dconnected", &[2]),
    ("dif", &[2]),
    ("disjoint2", &[1]),
    ("dreachable", &[3]),
    ("element", &[3]),
    ("false", &[0]),
    ("global_cardinality", &[2, 3]),
    ("indomain", &[1]),
    ("label", &[1]),
    ("labeling", &[2]),
    ("length", &[2]),
    ("lex_chain", &[1]),
    ("list_to_fdset", &[2]),
    ("path", &[4]),
    ("range_to_fdset", &[2]),
    ("scalar_product", &[4]),
    ("serialized", &[2]),
    ("subcircuit", &[1]),
    ("sum", &[3]),
    ("transpose", &[2]),
    ("tree", &[2]),
    ("true", &[0]),
    ("tuples_in", &[2]),
    ("weight", &[2]),
    ("zcompare", &[3]),
];

/// What people write for a constraint, from plain Prolog or from other systems.
pub(super) fn replacement(name: &str) -> Option<&'static str> {
    Some(match name {
        "is" | "=" | "=:=" | "==" | "#==" => "#=",
        "\\=" | "\\==" | "=\\=" | "#\\==" | "#!=" | "#<>" | "#/=" | "<>" | "!" => "#\\=",
        "<" => "#<",
        ">" => "#>",
        "=<" | "<=" | "#<=" => "#=<",
        ">=" | "=>" => "#>=",
        "#=>" | "->" => "#==>",
        "#<=>" => "#<==>",
        "\\+" | "not" => "#\\",
        ";" => "#\\/",
        "/" | "rdiv" => "//",
        "**" => "^",
        "..." => "..",
        "::" => "in",
        _ => return None,
    })
}

/// About a name that stands where an operator should.
pub(super) fn operator(name: &str) -> String {
    match (name, replacement(name)) {
        (":-" | "-->", _) => CLAUSE.into(),
        (".", _) => "a full stop needs a space or a new line after it".into(),
        (_, Some(other)) => format!("`{name}` is not supported; did you mean `{other}`?"),
        _ if name.starts_with(char::is_alphabetic) => {
            "expected an operator or a comma before this".into()
        }
        _ => format!("unknown operator `{name}`"),
    }
}

/// The known name that is most like `name`, unless none is close.
pub(super) fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let name = shortened(name).to_lowercase();
    let likeness = |known: &str| {
        strsim::jaro_winkler(&name, known) + strsim::normalized_damerau_levenshtein(&name, known)
    };
    let best = known.map(|known| (likeness(known), known)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|best| best.0 > 1.25).map(|best| best.1)
}

pub(super) fn predicate(name: &str, arity: usize) -> String {
    let unknown = format!("unknown predicate {}/{arity}", shortened(name));
    if let Some(other) = replacement(name).filter(|_| name != "!") {
        return format!("{unknown}; did you mean `{other}`?");
    }
    let near = nearest(name, PREDICATES.iter().map(|known| known.0));
    match PREDICATES.iter().find(|known| Some(known.0) == near) {
        Some((known, arities)) => {
            let arity = arities.iter().min_by_key(|known| known.abs_diff(arity)).unwrap_or(&0);
            format!("{unknown}; did you mean {known}/{arity}?")
        }
        None => unknown + with_goal!(": only the constraints of library(clpfd) are known."),
    }
}

pub(super) fn is_predicate(name: &str) -> bool {
    PREDICATES.iter().any(|known| known.0 == name)
}
