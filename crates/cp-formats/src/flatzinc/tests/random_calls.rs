//! Random calls of one predicate, checked against a plain test of every assignment.

use crate::flatzinc::read;
use fastrand::Rng;
use std::fmt::Write;
use std::ops::RangeInclusive;

/// The arguments' values under one assignment. One that is no array or set has one member.
pub(super) type Values<'a> = &'a [Vec<i64>];

/// Beyond this many, arguments repeat variables.
const MAX_VARIABLES: usize = 5;

#[derive(Clone, Copy)]
enum Member {
    Fixed(i64),
    Var(usize),
}

pub(super) struct Call<'r> {
    pub(super) rng: &'r mut Rng,
    /// Whether each variable is Boolean, and its values.
    variables: Vec<(bool, Vec<i64>)>,
    arguments: Vec<Vec<Member>>,
    texts: Vec<String>,
}

fn join(texts: impl IntoIterator<Item: ToString>) -> String {
    texts.into_iter().map(|text| text.to_string()).collect::<Vec<_>>().join(",")
}

impl Call<'_> {
    /// A literal, a variable used before or a new one.
    fn member(&mut self, boolean: bool, range: &RangeInclusive<i64>) -> (Member, String) {
        let known = (0..self.variables.len()).filter(|&at| self.variables[at].0 == boolean);
        let known = self.rng.choice(known.collect::<Vec<_>>());
        let is_full = self.variables.len() == MAX_VARIABLES;
        let at = match (self.rng.u8(..6), known) {
            (1, Some(known)) => known,
            (2.., Some(known)) if is_full => known,
            (1.., _) if !is_full => {
                let values = range.clone().filter(|_| boolean || self.rng.u8(..5) > 0).collect();
                self.variables.push((boolean, values));
                self.variables.len() - 1
            }
            _ => {
                let value = self.rng.i64(range.clone());
                let text = if boolean { (value == 1).to_string() } else { value.to_string() };
                return (Member::Fixed(value), text);
            }
        };
        (Member::Var(at), format!("v{at}"))
    }

    fn push(&mut self, members: Vec<Member>, text: String) -> &mut Self {
        self.arguments.push(members);
        self.texts.push(text);
        self
    }

    fn single(&mut self, boolean: bool, range: RangeInclusive<i64>) -> &mut Self {
        let (member, text) = self.member(boolean, &range);
        self.push(vec![member], text)
    }

    fn array(&mut self, boolean: bool, length: usize, range: RangeInclusive<i64>) -> &mut Self {
        let (members, texts): (_, Vec<_>) =
            (0..length).map(|_| self.member(boolean, &range)).unzip();
        self.push(members, format!("[{}]", join(texts)))
    }

    pub(super) fn int(&mut self, range: RangeInclusive<i64>) -> &mut Self {
        self.single(false, range)
    }

    pub(super) fn ints(&mut self, length: usize, range: RangeInclusive<i64>) -> &mut Self {
        self.array(false, length, range)
    }

    pub(super) fn boolean(&mut self) -> &mut Self {
        self.single(true, 0..=1)
    }

    pub(super) fn booleans(&mut self, length: usize) -> &mut Self {
        self.array(true, length, 0..=1)
    }

    /// An argument with no variable, written as `text`.
    pub(super) fn literal(&mut self, values: Vec<i64>, text: String) -> &mut Self {
        self.push(values.into_iter().map(Member::Fixed).collect(), text)
    }

    pub(super) fn constant(&mut self, range: RangeInclusive<i64>) -> &mut Self {
        let value = self.rng.i64(range);
        self.literal(vec![value], value.to_string())
    }

    pub(super) fn constants(&mut self, length: usize, range: RangeInclusive<i64>) -> &mut Self {
        let values: Vec<_> = (0..length).map(|_| self.rng.i64(range.clone())).collect();
        let text = format!("[{}]", join(&values));
        self.literal(values, text)
    }

    pub(super) fn truths(&mut self, length: usize) -> &mut Self {
        let truths: Vec<_> = (0..length).map(|_| self.rng.bool()).collect();
        let text = format!("[{}]", join(&truths));
        self.literal(truths.into_iter().map(i64::from).collect(), text)
    }

    pub(super) fn set(&mut self, range: RangeInclusive<i64>) -> &mut Self {
        let values: Vec<_> = range.filter(|_| self.rng.bool()).collect();
        let text = format!("{{{}}}", join(&values));
        self.literal(values, text)
    }

    fn file(&self, name: &str) -> String {
        let mut text = String::new();
        for (at, (boolean, values)) in self.variables.iter().enumerate() {
            let domain = if *boolean { "bool".into() } else { format!("{{{}}}", join(values)) };
            writeln!(text, "var {domain}: v{at} :: output_var;").unwrap();
        }
        text + &format!("constraint {name}({});\nsolve satisfy;\n", join(&self.texts))
    }

    fn solutions(&self, holds: &impl Fn(Values<'_>) -> bool) -> Vec<Vec<i64>> {
        let mut assignments = vec![Vec::new()];
        for (_, values) in &self.variables {
            let longer =
                |start: Vec<i64>| values.iter().map(move |&last| [&start[..], &[last]].concat());
            assignments = assignments.into_iter().flat_map(longer).collect();
        }
        assignments.retain(|assignment| {
            let value = |member: &Member| match *member {
                Member::Fixed(value) => value,
                Member::Var(at) => assignment[at],
            };
            let arguments =
                self.arguments.iter().map(|members| members.iter().map(value).collect());
            holds(&arguments.collect::<Vec<_>>())
        });
        assignments
    }
}

/// Checks the solutions and the count of random calls, and of the CLP(FD) text they print as.
/// `build` gets a length for its arrays.
pub(super) fn check(
    name: &str,
    rounds: u64,
    build: impl Fn(&mut Call<'_>, usize),
    holds: impl Fn(Values<'_>) -> bool,
) {
    let mut solutions_seen = 0;
    for seed in 0..rounds {
        let rng = &mut Rng::with_seed(seed);
        let mut call =
            Call { rng, variables: Vec::new(), arguments: Vec::new(), texts: Vec::new() };
        build(&mut call, (seed % 5) as usize);
        let (text, expected) = (call.file(name), call.solutions(&holds));
        let flatzinc = read(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let model = flatzinc.model();
        let solutions = model.solutions().unwrap_or_else(|error| panic!("{error}\n{text}"));
        let mut found: Vec<_> =
            solutions.map(|each| each.unwrap().values(model.counted())).collect();
        found.sort();
        assert_eq!(found, expected, "{text}");
        let shown = model.to_string();
        let reread = crate::clpfd::read(&shown).unwrap_or_else(|error| panic!("{error}\n{shown}"));
        for model in [model, &reread] {
            assert_eq!(
                model.solver().threads(1).count().unwrap(),
                expected.len(),
                "{text}\n{shown}"
            );
        }
        solutions_seen += expected.len();
    }
    assert!(solutions_seen > 0, "no call of {name} could be satisfied");
}

/// As [`check`], for the predicate and its `_reif` and `_imp` forms.
pub(super) fn check_forms(
    name: &str,
    build: impl Fn(&mut Call<'_>, usize),
    holds: impl Fn(Values<'_>) -> bool,
) {
    check(name, 40, &build, &holds);
    let controlled = |call: &mut Call<'_>, length| {
        build(call, length);
        call.boolean();
    };
    let control = |values: Values<'_>| values[values.len() - 1][0] == 1;
    check(&format!("{name}_reif"), 25, controlled, |values| control(values) == holds(values));
    check(&format!("{name}_imp"), 15, controlled, |values| !control(values) || holds(values));
}
