//! Counting in parts, which can be done at other times and on other machines.

use super::classes::Leaders;
use crate::algebra::Scale;
use crate::base::Settings;
use crate::compile::Purpose;
use crate::{Count, Error, Fraction, Method, Result, Snapshots, Solver, Var, WorkUnit};
use std::sync::Arc;

impl Solver<'_> {
    /// Units whose counts add up to [`Solver::count`]. Neighbours in the list take about the same
    /// time, so deal them out in turn.
    ///
    /// They depend on the model, and on whether [`Method::Symmetry`] and [`Solver::optimal`] are
    /// on, but on no other setting and not on the machine. A later release may choose others.
    pub fn work_units(&self) -> Result<Vec<WorkUnit>> {
        self.refuse_unique("divided into work units")?;
        self.on_counted_model(Vec::new(), |solver| {
            let mut settings = solver.settings.reproducible().unrecorded();
            settings.without.retain(|&method| method == Method::Symmetry);
            // The join would list its blocks only to divide as the kernel does.
            settings.without.push(Method::Join);
            (settings.only, settings.memory, settings.float) =
                (None, Settings::PLANNED_MEMORY, false);
            let whole = vec![WorkUnit::new(Vec::new(), Count::ONE)];
            // A restriction would break the symmetry by which the classes are counted.
            if Leaders::find(&Solver { settings: settings.clone(), ..solver.clone() }).is_some() {
                return Ok(whole);
            }
            match solver.weighted_job(Purpose::COUNT, settings)? {
                Some((mut job, scale)) => {
                    let (mut units, scale) = (job.units()?, solver.unit_scale(&scale).numerator());
                    units
                        .iter_mut()
                        .flat_map(|unit| &mut unit.bits)
                        .for_each(|bits| *bits += scale.bits());
                    Ok(units)
                }
                None => Ok(whole),
            }
        })
    }

    /// What turns a job's total into a unit's count.
    fn unit_scale(&self, scale: &Scale) -> Fraction {
        scale.apply(&Count::ONE.into()) * Fraction::from(self.model.weight_denominator())
    }

    /// Counts `units`, and calls `done` with the index and the weighted count of each as it is
    /// finished. A run that is stopped has still called it only with right counts.
    ///
    /// With [factors](crate::Model::weight), a count is an exact total of weight, times the
    /// model's [`weight_denominator`](crate::Model::weight_denominator).
    pub fn count_units(
        &self,
        units: &[WorkUnit],
        done: impl Fn(usize, &Count) + Sync,
    ) -> Result<()> {
        self.count_units_with(units, None, done)
    }

    /// As [`Solver::count_units`], with somewhere to keep a long unit's work so far.
    pub fn count_units_with(
        &self,
        units: &[WorkUnit],
        snapshots: Option<Arc<dyn Snapshots>>,
        done: impl Fn(usize, &Count) + Sync,
    ) -> Result<()> {
        self.refuse_unique("divided into work units")?;
        let counted = self.model.counted_flags();
        for (unit, place) in units.iter().zip(1..) {
            let is_counted = |var: Var| self.model.is_own(var) && counted[var.id()];
            if !unit.restrictions().iter().all(|restriction| is_counted(restriction.0)) {
                let cause = "it restricts a variable that this model does not count";
                return Err(Error::Invalid(format!("work unit {place}: {cause}")));
            }
        }
        let has_solutions = self.on_counted_model(false, |solver| {
            if let [unit] = units
                && unit.restrictions().is_empty()
                && let Some(leaders) = Leaders::find(solver)
            {
                done(0, &(leaders.count(solver)? * unit.weight()));
                return Ok(true);
            }
            let settings = Settings { snapshots, float: false, ..solver.settings.clone() };
            let Some((mut job, scale)) = solver.weighted_job(Purpose::COUNT, settings)? else {
                return Ok(false);
            };
            let scale = solver.unit_scale(&scale);
            // A count modulo some number cannot be divided by the scale's denominator.
            if let [unit] = units
                && scale.denominator() == 1
            {
                job.set_modulus(unit.modulus.clone());
            }
            job.run_units(units, &|at, total| {
                done(at, &(total.count() * scale.numerator()).divided(&scale.denominator()));
            })
        })?;
        if !has_solutions {
            (0..units.len()).for_each(|index| done(index, &Count::ZERO));
        }
        Ok(())
    }
}
