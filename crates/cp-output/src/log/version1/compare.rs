//! Whether two flattenings of one model have the same count.
//!
//! Quick counts are compared whole. A long one is compared on neighbourhoods of random solutions of
//! either model: most variables keep their values, and the rest are counted. A wrong flattening
//! drops or tightens a constraint, which shows wherever that constraint's variables are free.

use cp_core::{Cancel, Count, Error, Model, Result, Solver, Var};
use std::collections::HashMap;
use std::time::{Duration, Instant};

const WHOLE_TIME: Duration = Duration::from_secs(2);
const SEARCH_TIME: Duration = Duration::from_millis(500);
const PART_TIME: Duration = Duration::from_millis(50);
/// Parts are drawn until there are enough of them, or until the time is up.
const ENOUGH_PARTS: usize = 1_000;
const SAMPLING_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Equal,
    /// The counts of so many parts are equal.
    EqualOn(usize),
    Unequal {
        old: Count,
        new: Count,
        is_whole: bool,
    },
    /// No part could be compared.
    Unknown,
}

pub(super) fn compare(old: &Model, new: &Model, optimal: bool, cancel: &Cancel) -> Result<Verdict> {
    let pair = Pair { models: [old, new], cancel };
    match pair.counts(WHOLE_TIME, |_, solver| solver.optimal(optimal))? {
        Some([old, new]) if old == new => Ok(Verdict::Equal),
        Some([old, new]) => Ok(Verdict::Unequal { old, new, is_whole: true }),
        None => pair.compare_parts(ENOUGH_PARTS),
    }
}

struct Pair<'m> {
    models: [&'m Model; 2],
    cancel: &'m Cancel,
}

impl<'m> Pair<'m> {
    fn solver(&self, side: usize) -> Solver<'m> {
        self.models[side].solver().cancel_with(self.cancel)
    }

    fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Both counts, unless one takes longer than `time`.
    fn counts(
        &self,
        time: Duration,
        configure: impl Fn(usize, Solver<'m>) -> Solver<'m>,
    ) -> Result<Option<[Count; 2]>> {
        let count = |side| configure(side, self.solver(side)).time_limit(time).count();
        match count(0).and_then(|old| Ok([old, count(1)?])) {
            Err(Error::Stopped) => self.check().map(|()| None),
            counts => counts.map(Some),
        }
    }

    fn compare_parts(&self, enough: usize) -> Result<Verdict> {
        let shared = self.shared_variables();
        let (began, mut rng, mut parts) = (Instant::now(), fastrand::Rng::with_seed(0), 0);
        for round in 0_usize.. {
            if shared.is_empty() || parts >= enough || began.elapsed() > SAMPLING_TIME {
                break;
            }
            let source = round % 2;
            let solver = self.solver(source).labeling("ff,random".parse()?).seed(rng.u64(..));
            let solver = solver.restarts(true).time_limit(SEARCH_TIME);
            let found = solver.optimize(|_| {})?.best;
            self.check()?;
            let Some(solution) = found else { continue };
            // Neighbours in the declarations tend to share constraints, and not all constraints do.
            let mut order = shared.clone();
            order.rotate_left(rng.usize(..shared.len()));
            if rng.bool() {
                rng.shuffle(&mut order);
            }
            let mut free = 0;
            while let Some([old, new]) = self.counts(PART_TIME, |side, solver| {
                let fixed = order[free..].iter();
                solver.threads(1).assuming(fixed.map(|var| var[side].eq(solution[var[source]])))
            })? {
                if old != new {
                    return Ok(Verdict::Unequal { old, new, is_whole: false });
                }
                parts += 1;
                free = 2 * free + 2;
                if free >= order.len() {
                    break;
                }
            }
        }
        Ok(if parts == 0 { Verdict::Unknown } else { Verdict::EqualOn(parts) })
    }

    /// The counted variables that both models have. Those that MiniZinc made up go by their order.
    fn shared_variables(&self) -> Vec<[Var; 2]> {
        let [old, new] = self.models.map(|model| {
            let mut made_up = 0;
            let key = |var| match model.name(var) {
                Some(name) if !name.starts_with("X_INTRODUCED") => (name.to_owned(), var),
                _ => {
                    made_up += 1;
                    (format!("#{made_up}"), var)
                }
            };
            Vec::from_iter(model.counted().into_iter().map(key))
        });
        let new: HashMap<_, _> = new.into_iter().collect();
        old.iter().filter_map(|(key, var)| Some([*var, *new.get(key)?])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Forty digits, no two neighbours alike, with one more constraint.
    fn digits(more: &str) -> Model {
        let rules: String = (1..40).map(|at| format!("X{at} #\\= X{}, ", at + 1)).collect();
        cp_formats::clpfd::read(&format!(
            "length(Xs, 40), Xs = [{}], Xs ins 0..3, {rules}{more}.",
            Vec::from_iter((1..=40).map(|at| format!("X{at}"))).join(", ")
        ))
        .unwrap()
    }

    #[test]
    fn parts_show_a_lost_constraint_from_either_side_and_pass_a_respelling() {
        let verdict = |old: &str, new: &str| {
            let (old, new, cancel) = (digits(old), digits(new), Cancel::new());
            Pair { models: [&old, &new], cancel: &cancel }.compare_parts(40).unwrap()
        };
        let rare = "X7 + X8 + X9 + X10 #\\= 2";
        assert!(matches!(verdict(rare, "true"), Verdict::Unequal { is_whole: false, .. }));
        assert!(matches!(verdict("true", rare), Verdict::Unequal { is_whole: false, .. }));
        assert!(matches!(verdict(rare, "X7 + X8 #\\= 2 - X9 - X10"), Verdict::EqualOn(_)));
    }
}
