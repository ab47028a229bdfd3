//! The choices that a [`Solver`](crate::Solver) offers, and what it reports.

use std::fmt;

macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[$about])* $variant,)*
        }

        impl fmt::Display for $kind {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    };
}

named! {
    /// A way to count faster. Switching one off never changes a count.
    Method {
        /// Search many nodes at once, one to a SIMD lane.
        Lanes = "lanes",
        /// Remember the counts of subproblems.
        Cache = "cache",
        /// Count independent parts apart, and multiply.
        Components = "components",
        /// Count one of each set of symmetric subproblems.
        Symmetry = "symmetry",
        /// List loosely coupled blocks once, and count the compatible combinations.
        Join = "join",
        /// Plain search with propagation. It counts whatever no other method does.
        Search = "search",
        /// Ryser's formula, for variables that only have to differ.
        Permanent = "permanent",
        /// Branch on whichever variable, value or sum has the fewest choices left, on vectors of bits.
        Cover = "cover",
        /// Take the variables in one order, and hold only the distinct states that they leave.
        Sweep = "sweep",
        /// Sum the variables out one by one, in tables along a tree decomposition.
        Eliminate = "eliminate",
        /// Remember subproblems up to a renaming of their variables and values.
        Lifted = "lifted",
        /// List the placements of a few things that are constrained in pairs, and count their cliques.
        Clique = "clique",
    }
}

named! {
    /// The instructions that the lane kernel uses.
    Simd {
        /// Plain code, for any processor.
        Portable = "portable",
        /// 256-bit vectors.
        Avx2 = "avx2",
        /// 512-bit vectors.
        Avx512 = "avx512",
    }
}

named! {
    /// The order in which branch and bound visits nodes.
    Strategy {
        /// The newest node first.
        DepthFirst = "dfs",
        /// The node with the best bound first.
        BestFirst = "best-first",
        /// The oldest node first.
        Fifo = "fifo",
    }
}

/// What a solver has done so far. The figures may change as the engine improves.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Stats {
    /// Choices tried by the general engine.
    pub nodes: u64,
    /// Choices that failed.
    pub failures: u64,
    /// Nodes expanded by the lane kernel.
    pub lane_nodes: u64,
    /// Counts found in the cache.
    pub cache_hits: u64,
    /// Counts stored in the cache.
    pub cache_stores: u64,
    /// Counts dropped from the cache to stay within the memory budget.
    pub cache_evictions: u64,
    /// The size of the symmetry group used, if one was.
    pub symmetries: Option<u64>,
    /// The methods that did some of the counting, in order. Plain search does the rest.
    pub methods: Vec<Method>,
    /// The instructions used, if the lane kernel, the cover search or the join ran.
    pub simd: Option<Simd>,
    /// The most states in one layer of a sweep.
    pub widest_layer: u64,
    /// For people: a line for each method that bid for the largest component, and how it fared.
    pub plan: Vec<String>,
}

impl Stats {
    pub(crate) fn of(method: Method) -> Self {
        Self { methods: vec![method], ..Self::default() }
    }

    pub(crate) fn of_symmetry(group_size: u64) -> Self {
        Self { symmetries: Some(group_size), ..Self::of(Method::Symmetry) }
    }

    pub(crate) fn of_kernel(simd: Simd, lane_nodes: u64) -> Self {
        Self { simd: Some(simd), lane_nodes, ..Self::of(Method::Lanes) }
    }

    pub(crate) fn used(&mut self, method: Method) {
        if let Err(at) = self.methods.binary_search(&method) {
            self.methods.insert(at, method);
        }
    }

    /// Adds the work that `other` reports.
    pub(crate) fn absorb(&mut self, other: &Self) {
        self.nodes += other.nodes;
        self.failures += other.failures;
        self.lane_nodes += other.lane_nodes;
        self.cache_hits += other.cache_hits;
        self.cache_stores += other.cache_stores;
        self.cache_evictions += other.cache_evictions;
        self.symmetries = self.symmetries.max(other.symmetries);
        self.widest_layer = self.widest_layer.max(other.widest_layer);
        self.simd = self.simd.or(other.simd);
        if self.plan.is_empty() {
            self.plan.clone_from(&other.plan);
        }
        other.methods.iter().for_each(|&method| self.used(method));
    }
}
