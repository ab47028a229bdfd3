//! Samples from the tables of a forward pass: each vertex is drawn given those eliminated after it.

use super::pass::{Course, Pass};
use super::table::Halt;
use crate::algebra::Urn;
use fastrand::Rng;
use smallvec::SmallVec;

/// Samples are drawn together, so that each table is fetched once for all. The batches double.
const LARGEST_BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Sampler {
    slices: Option<Urn>,
    ready: Vec<Vec<u32>>,
    batch: usize,
}

impl Sampler {
    /// The digits of a sample, by rank. Those of witnesses mean nothing.
    pub(super) fn draw(
        &mut self,
        pass: &mut Pass,
        course: Course,
        rng: &mut Rng,
    ) -> Result<Vec<u32>, Halt> {
        while self.ready.is_empty() {
            // Each sample draws a slice of its own.
            let largest = if pass.totals.len() > 1 { 1 } else { LARGEST_BATCH };
            self.batch = (2 * self.batch).clamp(1, largest);
            let slice = self.slices.get_or_insert_with(|| Urn::new(&pass.totals)).draw(rng);
            self.ready = vec![pass.revisit(course, slice as u64)?.to_vec(); self.batch];
            self.fill(pass, course, rng);
            // A count that was rounded up makes its samples too likely, by at most one part in 2^64.
            self.ready.retain(|digits| {
                pass.rounded.iter().all(|(node, exact)| {
                    pass.table(*node).place(digits).is_some_and(|at| exact.survives(at, rng))
                })
            });
        }
        Ok(self.ready.pop().unwrap_or_default())
    }

    fn fill(&mut self, pass: &Pass, course: Course, rng: &mut Rng) {
        let mut options = Vec::new();
        for &(summed, children) in &course.schedule.tree.choices {
            let tables = children.map(|child| pass.table(child));
            let term = |&(_, [a, b]): &(u32, [usize; 2])| {
                let mut term = tables[0].cells.get(a);
                term.multiply(&tables[1].cells.get(b), course.stop);
                term
            };
            for digits in &mut self.ready {
                options.clear();
                for digit in 0..summed.size {
                    digits[summed.rank as usize] = digit;
                    if let Some(left) = tables[0].place(digits)
                        && let Some(right) = tables[1].place(digits)
                    {
                        options.push((digit, [left, right]));
                    }
                }
                let terms = || SmallVec::<[_; 2]>::from_iter(options.iter().map(term));
                let at = if options.len() == 1 { 0 } else { Urn::new(&terms()).draw(rng) };
                digits[summed.rank as usize] = options[at].0;
            }
        }
    }
}
