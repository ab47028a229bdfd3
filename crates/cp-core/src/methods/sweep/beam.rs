//! An estimate of the count from a sweep that keeps a random few of each layer's states.

use super::expand::Key;
use super::program::Program;
use crate::base::Stop;
use fastrand::Rng;

/// The children that are made in all, and the most states that a layer keeps.
const WORK: usize = 1 << 23;
const WIDEST: usize = 1 << 16;

impl Program {
    /// Systematic resampling keeps each state with a chance that follows its count, and raises the
    /// count to match, so the estimate is unbiased. No variable may be a witness.
    pub(super) fn estimate<const W: usize>(&self, rng: &mut Rng, stop: &Stop) -> f64 {
        let moves: usize = self.steps.iter().map(|step| step.labels.len()).sum();
        let width = (WORK / moves.max(1)).clamp(16, WIDEST);
        // Counts are shares of two to the `scale`, which a float could not hold on the way.
        let (mut layer, mut scale): (Vec<(Key<W>, f64)>, f64) = (vec![([0; W], 1.0)], 0.0);
        for step in self.steps.iter().take_while(|_| !stop.poll()) {
            let mut next = Vec::new();
            for (state, count) in &layer {
                step.children(state, |child, label| {
                    next.push((child, count * label.weight.to_number().to_f64()))
                });
            }
            next.sort_unstable_by_key(|child| child.0);
            let merged = next
                .chunk_by(|a, b| a.0 == b.0)
                .map(|same| (same[0].0, same.iter().map(|child| child.1).sum()));
            layer = merged.collect();
            let total: f64 = layer.iter().map(|state| state.1).sum();
            let (least, mut reached) =
                (if layer.len() > width { 1.0 / width as f64 } else { 0.0 }, rng.f64());
            layer.retain_mut(|(_, count)| {
                *count /= total;
                if *count >= least {
                    return true;
                }
                reached += std::mem::replace(count, least) / least;
                (reached >= 1.0).then(|| reached -= 1.0).is_some()
            });
            scale += total.log2();
        }
        scale.exp2() * layer.iter().map(|state| state.1).sum::<f64>()
    }
}
