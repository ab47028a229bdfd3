//! Translating solutions without MiniZinc, from what it has printed for earlier ones.
//!
//! An exchange with MiniZinc takes far longer than finding a solution. Usually each printed variable
//! is a constant or an output of the FlatZinc, whose members print one by one, each by its value.

use super::Assignments;
use super::counted::is_flat_output;
use super::syntax::{self, Declaration};
use crate::flatzinc::FlatZinc;
use cp_core::{Expr, Solution};
use serde_json::Value;
use std::collections::HashMap;
use std::slice;

/// How each printed variable is spelled, under its name in the [`Assignments`].
#[derive(Debug)]
pub(super) struct Spellings(Vec<(String, Spelling)>);

#[derive(Debug)]
enum Spelling {
    Constant(Value),
    Output {
        members: Vec<Expr>,
        is_array: bool,
        /// The Booleans, or the values of an enum, that have been printed. Integers need none.
        known: Option<HashMap<i64, Value>>,
    },
}

impl Spellings {
    /// `None` if MiniZinc computes some variable, as it does a set. `first` is its first answer,
    /// in which it called the variables by these `names`.
    pub(super) fn new(
        ozn: &str,
        flatzinc: &FlatZinc,
        names: &[String],
        first: &Assignments,
    ) -> Option<Self> {
        let tokens = syntax::tokens(ozn);
        let declared: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
        let varying = syntax::dependants(&declared, is_flat_output);
        let variables = declared.iter().filter(|one| !one.is_function);
        let variables: HashMap<_, _> = variables.map(|one| (one.name, one)).collect();
        let outputs: HashMap<_, _> = flatzinc.outputs().collect();
        let spelling = |name: &str, value: &Value| {
            let declaration = variables.get(name)?;
            if !varying.contains(name) {
                return Some(Spelling::Constant(value.clone()));
            }
            let (members, printed) = (outputs.get(name)?, printed_members(value));
            (is_flat_output(declaration) && members.len() == printed.len()).then(|| {
                let known = (!printed.iter().all(Value::is_i64)).then(HashMap::new);
                Spelling::Output { members: members.to_vec(), is_array: value.is_array(), known }
            })
        };
        let pairs = names.iter().zip(first.values());
        let all = pairs.map(|(name, (shown, value))| Some((shown.clone(), spelling(name, value)?)));
        all.collect::<Option<_>>().map(Self)
    }

    /// Remembers how MiniZinc has `translated` the values in a solution.
    pub(super) fn learn(&mut self, solution: &Solution, translated: &Assignments) {
        for ((_, spelling), printed) in self.0.iter_mut().zip(translated.values().values()) {
            if let Spelling::Output { members, known: Some(known), .. } = spelling {
                let values = members.iter().map(|member| value(member, solution));
                known.extend(values.zip(printed_members(printed).iter().cloned()));
            }
        }
    }

    /// `None` if the solution has a value that MiniZinc has yet to print.
    pub(super) fn spell(&self, solution: &Solution) -> Option<Assignments> {
        let all = self.0.iter().map(|(name, own)| Some((name.clone(), own.spell(solution)?)));
        all.collect::<Option<_>>().map(Assignments)
    }
}

impl Spelling {
    fn spell(&self, solution: &Solution) -> Option<Value> {
        match self {
            Self::Constant(constant) => Some(constant.clone()),
            Self::Output { members, is_array, known } => {
                let mut spelled = Vec::with_capacity(members.len());
                for value in members.iter().map(|member| value(member, solution)) {
                    spelled.push(match known {
                        Some(known) => known.get(&value)?.clone(),
                        None => value.into(),
                    });
                }
                if *is_array { Some(Value::Array(spelled)) } else { spelled.pop() }
            }
        }
    }
}

fn printed_members(value: &Value) -> &[Value] {
    value.as_array().map_or(slice::from_ref(value), Vec::as_slice)
}

fn value(member: &Expr, solution: &Solution) -> i64 {
    member.as_var().map_or_else(|| member.as_int().unwrap_or_default(), |var| solution.value(var))
}
