//! Recursive model rotation (Belov and Marques-Silva), over finite domains.
//!
//! An assignment that breaks just one constraint of a conflict shows that the conflict needs it.
//! If another value for one variable mends that constraint and breaks just one other, then the
//! other is needed too, and so on. Each step saves a search.

use crate::base::Stop;
use crate::model::Goal;
use crate::{Domain, Model};
use std::cmp::Ordering;
use std::time::{Duration, Instant};

/// Every value is tried of a domain no larger than this.
const SMALL_DOMAIN: u128 = 64;

/// What is known of a constraint's part in the conflict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// The others conflict without it.
    Dropped,
    Suspect,
    /// The others that are not dropped have a solution.
    Needed,
}

pub(super) struct Rotation<'m> {
    model: &'m Model,
    /// The places of the posted constraints that stand or fall together, as one.
    members: &'m [Vec<usize>],
    /// The variables of each constraint.
    scopes: Vec<Vec<usize>>,
    /// The constraints on each variable.
    uses: Vec<Vec<usize>>,
}

enum Step {
    Vary { broken: usize, var: usize },
    Try { broken: usize, var: usize, value: i64 },
    Undo { var: usize, value: i64 },
}

impl<'m> Rotation<'m> {
    pub(super) fn new(model: &'m Model, members: &'m [Vec<usize>]) -> Self {
        let scope = |places: &Vec<usize>| {
            let vars = places.iter().flat_map(|&at| model.constraints[at].constraint.variables());
            let mut scope: Vec<_> = vars.map(|var| var.id()).collect();
            scope.sort_unstable();
            scope.dedup();
            scope
        };
        let scopes: Vec<_> = members.iter().map(scope).collect();
        let mut uses = vec![Vec::new(); model.variables.len()];
        for (index, scope) in scopes.iter().enumerate() {
            scope.iter().for_each(|&var| uses[var].push(index));
        }
        Self { model, members, scopes, uses }
    }

    /// Marks more suspects as needed, given `values` that meet every constraint of the conflict but
    /// `broken`, and says whether it found any. It gives up after `patience` without a find.
    pub(super) fn spread(
        &self,
        broken: usize,
        mut values: Vec<i64>,
        standings: &mut [Standing],
        patience: Duration,
        stop: &Stop,
    ) -> bool {
        // The search gave a dummy value to a variable that only `broken` mentions.
        for &var in &self.scopes[broken] {
            let domain = self.domain(var);
            if !domain.contains(values[var]) {
                let Some(value) = domain.values().next() else { return false };
                values[var] = value;
            }
        }
        let vary =
            |broken: usize| self.scopes[broken].iter().map(move |&var| Step::Vary { broken, var });
        let mut steps: Vec<_> = vary(broken).collect();
        let (mut found, mut latest) = (false, Instant::now());
        while let Some(step) = steps.pop().filter(|_| latest.elapsed() < patience && !stop.poll()) {
            match step {
                Step::Vary { broken, var } => {
                    let worth_trying = self.values_to_try(broken, var, &mut values).into_iter();
                    steps.extend(worth_trying.map(|value| Step::Try { broken, var, value }));
                }
                Step::Try { broken, var, value } => {
                    steps.push(Step::Undo { var, value: values[var] });
                    values[var] = value;
                    if self.holds(broken, &values)
                        && let Some(next) = self.only_broken(var, &values, standings)
                    {
                        standings[next] = Standing::Needed;
                        steps.extend(vary(next));
                        (found, latest) = (true, Instant::now());
                    }
                }
                Step::Undo { var, value } => values[var] = value,
            }
        }
        found
    }

    fn domain(&self, var: usize) -> &Domain {
        &self.model.variables[var].domain
    }

    fn holds(&self, index: usize, values: &[i64]) -> bool {
        let mut posted = self.members[index].iter().map(|&at| &self.model.constraints[at]);
        posted.all(|posted| posted.constraint.holds(values) == Some(true))
    }

    /// The suspect that alone is broken, of the conflict's constraints on `var`.
    fn only_broken(&self, var: usize, values: &[i64], standings: &[Standing]) -> Option<usize> {
        let is_broken =
            |&index: &usize| standings[index] != Standing::Dropped && !self.holds(index, values);
        let mut broken = self.uses[var].iter().copied().filter(is_broken);
        broken
            .next()
            .filter(|&first| standings[first] == Standing::Suspect && broken.next().is_none())
    }

    /// Values that may mend the constraint. In a large domain, they are where bisection finds that
    /// it turns, since the least change is the least likely to break others.
    fn values_to_try(&self, broken: usize, var: usize, values: &mut [i64]) -> Vec<i64> {
        let (domain, present) = (self.domain(var), values[var]);
        if domain.is_bounded() && domain.size() <= SMALL_DOMAIN {
            return domain.values().filter(|&value| value != present).collect();
        }
        let mut side_at = |value| {
            values[var] = value;
            let side = self.side(broken, values);
            values[var] = present;
            side
        };
        let (side, mut turns) = (side_at(present), Vec::new());
        for end in [domain.min().unwrap_or(i64::MIN), domain.max().unwrap_or(i64::MAX)] {
            if side_at(end) == side {
                continue;
            }
            let (mut near, mut far) = (present, end);
            while near.abs_diff(far) > 1 {
                let middle = near.midpoint(far);
                let is_near = !domain.contains(middle) || side_at(middle) == side;
                if is_near {
                    near = middle;
                } else {
                    far = middle;
                }
            }
            // A strict comparison holds just past the point where its sides are equal.
            turns.extend([far.saturating_add(far - near), far]);
        }
        turns.retain(|&value| domain.contains(value));
        turns
    }

    /// How the sides of a comparison stand, or whether any other constraint holds.
    fn side(&self, index: usize, values: &[i64]) -> Option<Ordering> {
        if let [only] = self.members[index][..]
            && let Goal::Compare(left, _, right) = &self.model.constraints[only].constraint.goal
        {
            return Some(left.value(values).ok()?.cmp(&right.value(values).ok()?));
        }
        Some(self.holds(index, values).cmp(&false))
    }
}
