//! Handing the subtrees of a search to the lane kernel, at the depths where that pays.

use super::Lanes;
use crate::base::Settings;
use crate::base::costs::{KERNEL_PAIR_NANOS, KERNEL_WORTH_NANOS, vector_factor};
use crate::engine::Engine;
use crate::store::VarId;
use crate::{Count, Method, Simd, Stats};

const LONGEST_WAIT: u32 = 1 << 10;

/// Tries something less and less often while it fails.
#[derive(Clone, Default)]
pub(crate) struct Backoff {
    wait: u32,
    interval: u32,
}

impl Backoff {
    pub(crate) fn is_due(&mut self) -> bool {
        self.wait = self.wait.saturating_sub(1);
        self.wait == 0
    }

    pub(crate) fn note(&mut self, paid: bool) {
        self.interval = if paid { 0 } else { (self.interval * 2 + 1).min(LONGEST_WAIT) };
        self.wait = self.interval;
    }
}

/// What has been learnt about one depth of the tree.
#[derive(Clone, Default)]
struct Depth {
    backoff: Backoff,
    nanos: f64,
}

pub(crate) struct Handover {
    /// `None` if the kernel may not be used.
    simd: Option<Simd>,
    /// Scales what the kernel is taken to cost.
    pub(crate) overhead: f64,
    depths: Vec<Depth>,
    /// The time that the kernel has taken.
    pub(crate) kernel_nanos: f64,
    /// What the kernel has done, to which the search may add.
    pub(crate) stats: Stats,
}

impl Handover {
    pub(crate) fn new(settings: &Settings, simd: Simd) -> Self {
        let may_use_kernel = settings.allows(Method::Lanes) && settings.only.is_none();
        let (simd, overhead) = (may_use_kernel.then_some(simd), settings.costs.overhead);
        Self { simd, overhead, depths: Vec::new(), kernel_nanos: 0.0, stats: Stats::default() }
    }

    /// Learns how long the search took over a subtree.
    #[inline]
    pub(crate) fn note(&mut self, depth: usize, nanos: f64) {
        if self.depths.len() <= depth {
            self.depths.resize(depth + 1, Depth::default());
        }
        self.depths[depth].nanos += (nanos - self.depths[depth].nanos) / 4.0;
    }

    /// The time that recent subtrees at this depth took without the kernel.
    pub(crate) fn recent(&self, depth: usize) -> f64 {
        self.depths.get(depth).map_or(0.0, |depth| depth.nanos)
    }

    /// Whether to offer the kernel the next subtree at this depth.
    #[inline]
    pub(crate) fn is_due(&mut self, depth: usize) -> bool {
        let worth = KERNEL_WORTH_NANOS * self.overhead;
        let depth = self.depths.get_mut(depth).filter(|_| self.simd.is_some());
        depth.is_some_and(|depth| depth.nanos > worth && depth.backoff.is_due())
    }

    /// The count of `vars` at the engine's fixpoint, if the kernel takes less than `rival`.
    pub(crate) fn count(
        &mut self,
        depth: usize,
        engine: &Engine,
        vars: impl Iterator<Item = VarId>,
        rival: f64,
    ) -> Option<Count> {
        let (simd, depth) = (self.simd?, self.depths.get_mut(depth)?);
        let Some(vars) = Lanes::counted(engine, vars) else {
            depth.backoff.note(false);
            return None;
        };
        let price = (KERNEL_PAIR_NANOS * (vars.len() as f64).powi(2)).max(KERNEL_WORTH_NANOS / 2.0);
        let time = |lanes: &Lanes| (lanes.cost() * vector_factor(simd) + price) * self.overhead;
        let lanes = (2.0 * price * self.overhead < rival)
            .then(|| Lanes::plan(engine, &vars))
            .flatten()
            .filter(|lanes| time(lanes) < rival);
        depth.backoff.note(lanes.is_some());
        let lanes: Lanes = lanes?;
        self.kernel_nanos += time(&lanes);
        let mut counter = lanes.counter(simd);
        counter.add(engine, 1);
        let count = counter.finish();
        self.stats.absorb(&Stats::of_kernel(simd, counter.nodes()));
        Some(count)
    }
}
