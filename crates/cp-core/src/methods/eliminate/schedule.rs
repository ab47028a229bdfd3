//! The choice of a tree of contractions: its order, its kind of table, and its slices.

use super::costs::Estimate;
use super::network::Network;
use super::table::Axis;
use super::tree::Tree;
use crate::algebra::Goal;
use crate::base::Stop;
use crate::base::costs::{FRESH_BYTE_NANOS, LONGEST_ELIMINATION_NANOS};

/// Slices may save time too, once fresh memory takes this share of it.
const FRESH_SHARE: f64 = 0.15;
/// Smaller tables are not worth slicing for that.
const FRESH_BYTES: f64 = 16e6;
/// Slices that make a run so many times as long are a poor search, which other methods do better.
const MOST_SLOWING: f64 = 1000.0;

pub(super) struct Schedule {
    pub(super) tree: Tree,
    pub(super) estimate: Estimate,
    /// The nanoseconds beyond which it is sliced no further.
    longest: f64,
}

impl Schedule {
    /// The quicker of the trees with plain tables and with patterns, whatever room it needs.
    pub(super) fn new(
        network: &Network,
        order: &[u32],
        interchangeable: Option<usize>,
        goal: &Goal,
    ) -> Self {
        let of =
            |values| Self::of(network, Tree::new(network, order, Vec::new(), values, goal), goal);
        let plain = of(None);
        let by_pattern = interchangeable.map(|values| of(Some(values)));
        let is_better =
            |own: &Self| network.unlisted.is_some() || own.estimate.nanos < plain.estimate.nanos;
        by_pattern.filter(is_better).unwrap_or(plain)
    }

    fn of(network: &Network, tree: Tree, goal: &Goal) -> Self {
        let estimate = Estimate::new(network, &tree, goal);
        let longest = (estimate.nanos * MOST_SLOWING).min(LONGEST_ELIMINATION_NANOS);
        Self { tree, estimate, longest }
    }

    /// Slices until it needs at most `room` bytes, and says whether it does.
    pub(super) fn fit(&mut self, network: &Network, goal: &Goal, room: f64, stop: &Stop) -> bool {
        while self.estimate.nanos < self.longest && !stop.poll() {
            let Estimate { nanos, peak, .. } = self.estimate;
            let may_gain = peak > FRESH_BYTES && peak * FRESH_BYTE_NANOS > nanos * FRESH_SHARE;
            if peak <= room && !(may_gain && *goal == Goal::Total) {
                return true;
            }
            let axis = self.heaviest_axis(network, goal).filter(|_| network.unlisted.is_none());
            let Some(axis) = axis else { return peak <= room };
            let Tree { order, sliced, interchangeable, .. } = &self.tree;
            // A slice would tell one value from the others.
            let sliced =
                if interchangeable.is_some() { Vec::new() } else { [sliced, &[axis][..]].concat() };
            let next = Self::of(network, Tree::new(network, order, sliced, None, goal), goal);
            if peak <= room && next.estimate.nanos >= nanos {
                return true;
            }
            *self = Self { longest: self.longest, ..next };
        }
        false
    }

    /// The axis that stands in the largest tables. Slices add up, so it is no witness.
    fn heaviest_axis(&self, network: &Network, goal: &Goal) -> Option<Axis> {
        let mut loads = vec![0.0; self.tree.order.len()];
        for (node, &bytes) in self.tree.nodes.iter().zip(&self.estimate.bytes) {
            // A total keeps few tables at once, so the very largest decide.
            let load = if *goal == Goal::Total { bytes * bytes } else { bytes };
            node.axes.iter().for_each(|axis| loads[axis.rank as usize] += load);
        }
        let ranks = (0..loads.len()).filter(|&rank| {
            loads[rank] > 0.0 && !network.vertices[self.tree.order[rank] as usize].is_witness
        });
        let rank = ranks.max_by(|&a, &b| loads[a].total_cmp(&loads[b]))?;
        Some(Axis { rank: rank as u32, size: network.size(self.tree.order[rank]) as u32 })
    }
}
