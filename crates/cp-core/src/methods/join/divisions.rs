//! Finding blocks of variables that are tied tightly within and loosely between.

use super::conflicts::Conflicts;
use crate::base::costs::{KERNEL_PLAN_NANOS, KERNEL_SLOT_NANOS, LISTING_NANOS, TILE_NANOS};
use crate::kernel::Tile;
use crate::pairs;
use crate::store::ones;

const MOST_BLOCKS: usize = 16;
/// Blocks end where the next tie is this much weaker than the last.
const GAP: f32 = 0.8;
const PROBES: usize = 48;

/// A way to divide the variables, and what is expected of it.
pub(super) struct Division {
    pub(super) blocks: Vec<Vec<usize>>,
    /// Nanoseconds to list and index the blocks, and to count their combinations.
    pub(super) listing: f64,
    pub(super) combining: f64,
}

/// The divisions at each clear gap in the strength of ties.
pub(super) fn divisions(conflicts: &Conflicts) -> Vec<Division> {
    let len = conflicts.domains.len();
    let tightness: Vec<Vec<f32>> = (0..len)
        .map(|a| (0..len).map(|b| if a == b { 0.0 } else { conflicts.tightness(a, b) }).collect())
        .collect();
    // Two variables of one block are also tied to much the same others.
    let strength = |a: usize, b: usize| {
        let shared = tightness[a].iter().zip(&tightness[b]).map(|(a, b)| a.min(*b));
        2.0 * tightness[a][b] + shared.sum::<f32>()
    };
    let ties = pairs(len).filter(|&(a, b)| tightness[a][b] > 0.0);
    let mut ties: Vec<_> = ties.map(|(a, b)| (strength(a, b), a as u32, b as u32)).collect();
    ties.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut clusters, mut last, mut found) = (conflicts.tied.clone(), f32::INFINITY, Vec::new());
    for (strength, a, b) in ties {
        if clusters.find(a) == clusters.find(b) {
            continue;
        }
        if strength < last * GAP {
            let mut blocks = vec![Vec::new(); len];
            (0..len).for_each(|member| blocks[clusters.find(member as u32) as usize].push(member));
            blocks.retain(|block| !block.is_empty());
            if blocks.len() <= MOST_BLOCKS {
                found.push(Division::new(conflicts, &tightness, blocks));
            }
        }
        clusters.union(a, b);
        last = strength;
    }
    found
}

impl Division {
    fn new(conflicts: &Conflicts, tightness: &[Vec<f32>], blocks: Vec<Vec<usize>>) -> Self {
        let mut measured: Vec<_> =
            blocks.into_iter().map(|block| (size_of_list(conflicts, &block), block)).collect();
        measured.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let (mut listing, mut combining, mut combinations) = (0.0, 0.0, 1.0);
        for (at, ((rows, nodes), block)) in measured.iter().enumerate() {
            listing += KERNEL_PLAN_NANOS + block.len() as f64 * KERNEL_SLOT_NANOS;
            listing += (nodes + rows * block.len() as f64) * LISTING_NANOS;
            let earlier = measured[..at].iter().flat_map(|other| &other.1);
            let ties =
                earlier.flat_map(|&a| block.iter().map(move |&b| f64::from(tightness[a][b])));
            combinations *= rows * ties.map(|tightness| 1.0 - tightness).product::<f64>();
            let tiles =
                measured[at + 1..].iter().map(|later| (later.0.0 / Tile::BITS as f64).ceil());
            let overhead = if at + 2 == measured.len() { 1.0 } else { 8.0 };
            combining += combinations
                * tiles.sum::<f64>()
                * (block.len() + 2) as f64
                * TILE_NANOS
                * overhead;
        }
        Self { blocks: measured.into_iter().map(|own| own.1).collect(), listing, combining }
    }
}

/// The solutions of a block and the nodes of its search, estimated by random descents. Only the
/// conflicts count, so it errs high.
fn size_of_list(conflicts: &Conflicts, block: &[usize]) -> (f64, f64) {
    let mut rng = fastrand::Rng::with_seed(0);
    let (mut rows, mut nodes) = (0.0, 0.0);
    for _ in 0..PROBES {
        let mut left: Vec<_> =
            block.iter().map(|&member| (member, conflicts.domains[member])).collect();
        let mut weight = 1.0 / PROBES as f64;
        while let Some(tightest) = (0..left.len()).min_by_key(|&at| left[at].1.count_ones()) {
            let (member, bits) = left.swap_remove(tightest);
            weight *= f64::from(bits.count_ones());
            nodes += weight;
            let Some(bit) = ones(bits).nth(rng.u32(..bits.count_ones().max(1)) as usize) else {
                break;
            };
            let excluded = conflicts.excluded_by(member, bit);
            left.iter_mut().for_each(|other| other.1 &= !excluded[other.0]);
        }
        rows += weight;
    }
    // Descents seldom reach the solutions of a tight block.
    (f64::max(rows, nodes / 200.0), nodes)
}
