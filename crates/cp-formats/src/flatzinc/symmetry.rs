//! The annotations that `tallyfd_symmetry.mzn` puts on the solve item.
//!
//! Flattening merges variables that are equal, and writes a constant for one that is fixed. A
//! symmetry that respects both is a permutation of what is left. One that does not still helps to
//! generate the declared group, but which variables it moved is lost, and so is that group.

use super::annotations::Annotation;
use super::value::{Term, Value};
use super::variables::Variables;
use cp_core::{Domain, Symmetry, Var};
use std::collections::{BTreeMap, BTreeSet};

/// Why the declarations cannot be used.
pub(super) type Fault = &'static str;

type Pair = (Var, i64);

const MALFORMED: Fault = "a symmetry's arrays must be equally long, and of the right kinds";
const NO_PERMUTATION: Fault = "a symmetry is no permutation, or it separates variables that \
    MiniZinc has merged because they are equal";
const FIXED: Fault = "a symmetry moves a constant, or a fixed member of a set: declare an integer or \
    Boolean variable in its place, with the domain of the others, and fix it by a constraint";
const UNCOUNTED: Fault = "a symmetry moves a variable that is not counted, such as a defined one";

/// Reads the symmetries of a model whose counted variables are known.
pub(super) struct Symmetries<'a, 't> {
    variables: &'a Variables<'t>,
    counted: foldhash::HashSet<usize>,
    declared: Vec<Symmetry>,
}

pub(super) fn is_symmetry(annotation: &Annotation<'_>) -> bool {
    matches!(annotation, Annotation::Call(name, _) if name.starts_with("tallyfd_"))
}

impl<'a, 't> Symmetries<'a, 't> {
    pub(super) fn read(
        annotations: &[Annotation<'_>],
        variables: &'a Variables<'t>,
        counted: &[Var],
    ) -> Result<Vec<Symmetry>, Fault> {
        if annotations.is_empty() {
            return Ok(Vec::new());
        }
        let counted = counted.iter().map(|var| var.id()).collect();
        let mut symmetries = Self { variables, counted, declared: Vec::new() };
        annotations.iter().try_for_each(|annotation| symmetries.add(annotation))?;
        // A model too small for anything to move still has classes.
        if symmetries.declared.is_empty() {
            symmetries.declared.push(Symmetry::pairs([]));
        }
        Ok(symmetries.declared)
    }

    fn add(&mut self, annotation: &Annotation<'_>) -> Result<(), Fault> {
        let Annotation::Call(name, arguments) = annotation else { return Err(MALFORMED) };
        let symmetry = match (*name, arguments.as_slice()) {
            ("tallyfd_symmetries", [Annotation::List(each)]) => {
                return each.iter().try_for_each(|annotation| self.add(annotation));
            }
            ("tallyfd_variables" | "tallyfd_bool_variables", [from, to]) => {
                let whole = |list| Ok(terms(list)?.into_iter().map(|term| (term, 0)).collect());
                let moves = self.permutation(whole(from)?, whole(to)?, |value, _| value)?;
                let (from, to): (Vec<_>, Vec<_>) = moves.iter().map(|(a, b)| (a.0, b.0)).unzip();
                Symmetry::variables(from, to)
            }
            ("tallyfd_pairs" | "tallyfd_bool_pairs", [xs, vs, ys, ws]) => {
                let is_held = |value, paired| i64::from(value == paired);
                Symmetry::pairs(self.permutation(pairs(xs, vs)?, pairs(ys, ws)?, is_held)?)
            }
            ("tallyfd_interchangeable", [xs, values]) => {
                let Some(Value::Set(values)) = values.value() else { return Err(MALFORMED) };
                let mut vars = BTreeMap::new();
                for term in terms(xs)? {
                    match term {
                        Term::Fixed(value)
                            if Domain::min(values) == Domain::max(values)
                                || !values.contains(value) => {}
                        _ => _ = self.var(term).map(|var| vars.insert(var.id(), var))?,
                    }
                }
                if !values.is_bounded() && !values.is_empty() {
                    return Err(MALFORMED);
                }
                Symmetry::interchangeable(vars.into_values(), (**values).clone())
            }
            _ => return Err(MALFORMED),
        };
        self.declared.push(symmetry);
        Ok(())
    }

    fn var(&self, term: Term) -> Result<Var, Fault> {
        let var = self.variables.var(term).ok_or(FIXED)?;
        if self.counted.contains(&var.id()) { Ok(var) } else { Err(UNCOUNTED) }
    }

    /// The moves of variables, each once. A constant may only replace one that has the same `state`.
    fn permutation(
        &self,
        from: Vec<(Term, i64)>,
        to: Vec<(Term, i64)>,
        state: fn(i64, i64) -> i64,
    ) -> Result<Vec<(Pair, Pair)>, Fault> {
        if from.len() != to.len() {
            return Err(MALFORMED);
        }
        let mut moves = BTreeMap::new();
        for ((x, v), (y, w)) in from.into_iter().zip(to) {
            if matches!((x, y), (Term::Fixed(x), Term::Fixed(y)) if state(x, v) == state(y, w)) {
                continue;
            }
            let (x, y) = (self.var(x)?, self.var(y)?);
            moves.insert([(x.id(), v), (y.id(), w)], ((x, v), (y, w)));
        }
        let side = |at: usize| moves.keys().map(|pairs| pairs[at]).collect::<BTreeSet<_>>();
        if side(0).len() != moves.len() || side(0) != side(1) {
            return Err(NO_PERMUTATION);
        }
        Ok(moves.into_values().collect())
    }
}

fn terms(list: &Annotation<'_>) -> Result<Vec<Term>, Fault> {
    let terms: Option<_> = match (list, list.value()) {
        (Annotation::List(members), _) => members.iter().map(|one| one.value()?.term()).collect(),
        (_, Some(Value::Array(members))) => members.iter().map(Value::term).collect(),
        _ => None,
    };
    terms.ok_or(MALFORMED)
}

fn pairs(vars: &Annotation<'_>, values: &Annotation<'_>) -> Result<Vec<(Term, i64)>, Fault> {
    let (vars, values) = (terms(vars)?, terms(values)?);
    let fits = vars.len() == values.len();
    let pairs = vars.into_iter().zip(values).map(|pair| match pair {
        (var, Term::Fixed(value)) => Some((var, value)),
        _ => None,
    });
    pairs.collect::<Option<_>>().filter(|_| fits).ok_or(MALFORMED)
}
