//! MiniZinc's `cumulative` and `disjunctive`, whose tasks, unlike CLP(FD)'s, may take no time.

use super::arguments::{Built, Call};
use super::value::Term;
use cp_core::{Task, any, cumulative, max, min, serialized};

impl Call<'_, '_> {
    /// `(starts, durations, demands, capacity)`
    pub(super) fn cumulative(&mut self) -> Built<()> {
        self.takes(4)?;
        let (starts, durations, demands) = (self.terms(0)?, self.terms(1)?, self.terms(2)?);
        let capacity = self.term(3)?;
        self.same_lengths(&[starts.len(), durations.len(), demands.len()])?;
        if starts.is_empty() {
            return Ok(());
        }
        for &term in durations.iter().chain(&demands).chain([&capacity]) {
            self.require_not_negative(term);
        }
        let mut tasks: Vec<_> = (0..starts.len())
            .filter_map(|i| self.task(starts[i], durations[i], demands[i]))
            .collect();
        let limit = match self.variables.fixed(capacity) {
            Some(limit) => limit,
            None => {
                let (spare, limit) =
                    self.spare_capacity(&starts, &durations, capacity).ok_or_else(|| {
                        let name = self.name;
                        format!(
                            "{name} with a variable capacity needs bounds on it and on its tasks"
                        )
                    })?;
                tasks.push(spare);
                limit
            }
        };
        if !tasks.is_empty() && limit >= 0 {
            self.add(cumulative(tasks, limit));
        }
        Ok(())
    }

    fn require_not_negative(&mut self, term: Term) {
        if !self.variables.is_at_least(term, 0) {
            self.add(self.variables.expr(term).ge(0));
        }
    }

    /// The task, unless it never uses anything. One that takes no time becomes one with no demand.
    fn task(&self, start: Term, duration: Term, demand: Term) -> Option<Task> {
        let variables = &self.variables;
        let is_nothing = |term| variables.bounds(term).is_some_and(|(_, most)| most <= 0);
        if is_nothing(duration) || is_nothing(demand) {
            return None;
        }
        let takes_time = variables.is_at_least(duration, 1);
        let [start, duration, demand] = [start, duration, demand].map(|term| variables.expr(term));
        Some(if takes_time {
            Task::new(start, duration, demand)
        } else {
            Task::new(start, max(&duration, 1), demand * min(duration, 1))
        })
    }

    /// The greatest capacity, with a task that takes up what the real one lacks, all the time.
    fn spare_capacity(
        &self,
        starts: &[Term],
        durations: &[Term],
        capacity: Term,
    ) -> Option<(Task, i64)> {
        let (mut begin, mut end) = (i64::MAX, i64::MIN);
        for (&start, &duration) in starts.iter().zip(durations) {
            let (earliest, latest) = self.variables.bounds(start)?;
            let longest = self.variables.bounds(duration)?.1.max(1);
            (begin, end) = (begin.min(earliest), end.max(latest.checked_add(longest)?));
        }
        let limit = self.variables.bounds(capacity)?.1;
        let spare = limit - self.variables.expr(capacity);
        Some((Task::new(begin, end.checked_sub(begin)?, spare), limit))
    }

    /// `(starts, durations)`. Unless it is `strict`, a task that takes no time may go anywhere.
    pub(super) fn disjunctive(&mut self, strict: bool) -> Built<()> {
        self.takes(2)?;
        let (starts, durations) = (self.terms(0)?, self.terms(1)?);
        self.same_lengths(&[starts.len(), durations.len()])?;
        durations.iter().for_each(|&duration| self.require_not_negative(duration));
        let (mut rigid, mut elastic) = (Vec::new(), Vec::new());
        for (&start, &duration) in starts.iter().zip(&durations) {
            match self.variables.fixed(duration) {
                Some(length) if length < i64::from(!strict) => {}
                Some(length) => rigid.push((start, length)),
                None => elastic.push((start, duration)),
            }
        }
        let starts: Vec<_> = rigid.iter().map(|task| self.variables.expr(task.0)).collect();
        if rigid.len() > 1 {
            self.add(serialized(starts, rigid.iter().map(|task| task.1)));
        }
        let mut earlier: Vec<_> =
            rigid.into_iter().map(|(start, length)| (start, Term::Fixed(length))).collect();
        for task in elastic {
            self.budget.spend(earlier.len() * 16)?;
            earlier.iter().for_each(|&other| self.keep_apart(other, task, strict));
            earlier.push(task);
        }
        Ok(())
    }

    fn keep_apart(&mut self, first: (Term, Term), second: (Term, Term), strict: bool) {
        let expr = |term| self.variables.expr(term);
        let mut ways = Vec::new();
        for ((start, duration), (other_start, _)) in [(first, second), (second, first)] {
            ways.push((expr(start) + expr(duration)).le(expr(other_start)));
            if !strict && !self.variables.is_at_least(duration, 1) {
                ways.push(expr(duration).eq(0));
            }
        }
        self.add(any(ways));
    }
}
