//! What things take, and what is worth doing, in nominal nanoseconds.
//!
//! Plans are made from these figures and from counts of steps, never from a clock, so a busy machine
//! changes no plan. They were measured with 256-bit vectors.

use crate::Simd;

/// How the figures below apply to one run.
#[derive(Clone, Copy)]
pub(crate) struct Costs {
    /// Scales what planning, threads and shortcuts are taken to cost. Tests lower it, so that small
    /// models reach the code that large ones use.
    pub(crate) overhead: f64,
    /// Tests cut trials and firm runs short at these nanoseconds, so that the winner has work left, and
    /// overruns.
    pub(crate) longest_trial: f64,
    /// The instructions that bids assume, if a plan must be the same on any processor.
    pub(crate) simd: Option<Simd>,
}

impl Costs {
    pub(crate) const NOMINAL: Self =
        Self { overhead: 1.0, longest_trial: f64::INFINITY, simd: None };
}

/// A count this long is never finished, so it needs no closer look.
pub(crate) const HOPELESS: f64 = 1e28;

// ---- The planner

/// A component with at most this many bits of assignments is searched without a second thought.
pub(crate) const TINY_BITS: f64 = 8.0;
/// Below this, looking for something better takes longer than the count.
pub(crate) const QUICK_NANOS: f64 = 100e3;
/// A bid may take this many times the price that it names.
pub(crate) const ALLOWANCE_FACTOR: f64 = 4.0;
/// Where the count may be enumerated, a new bid mostly tells more than a longer trial. So it is
/// invited as if it cost this share of its price.
pub(crate) const INVITATION_SHARE: f64 = 0.125;
/// Seeking symmetries, for each value of each mention of a variable.
pub(crate) const SYMMETRY_NANOS: f64 = 50.0;
/// The share of the best bid that another method may spend on making its own.
pub(crate) const BIDDING_SHARE: f64 = 0.02;
/// Symmetries are sought early if a component has at most so many mentions of its
/// variables, and could be enumerated in this time.
pub(crate) const SMALL_MENTIONS: usize = 600;
pub(crate) const ENUMERABLE_NANOS: f64 = 1e12;
/// A method that leads by this factor, and ends within that time, is not overtaken by symmetry.
pub(crate) const FAR_AHEAD: f64 = 1e3;
pub(crate) const FAR_AHEAD_NANOS: f64 = 1e9;
/// A method's first trial, unless its rival is too quick for that. Each later one doubles the total.
pub(crate) const FIRST_TRIAL_NANOS: f64 = 200e3;
/// Otherwise each method first gets trials this long, and more for each mention of a variable.
pub(crate) const EARLY_TRIAL_NANOS: f64 = 2e6;
pub(crate) const EARLY_TRIAL_NANOS_PER_MENTION: f64 = 500.0;
/// A trial far behind the leader gets so long for each byte of the budget, so that its tables take little of that.
pub(crate) const TRIAL_NANOS_PER_BYTE: f64 = 1.0;
/// A method that leads after this long on trial is chosen.
pub(crate) const LONGEST_TRIAL_NANOS: f64 = 500e6;
/// A challenger within `PLAUSIBLE` of a slow leader may be tried this many times longer.
pub(crate) const PATIENCE: f64 = 16.0;
pub(crate) const PLAUSIBLE: f64 = 100.0;
/// A challenger's trials take this share of the leader's time, divided by how far it is behind,
/// but no less than the least share: its bid may be far too high.
pub(crate) const CHALLENGE_SHARE: f64 = 0.3;
pub(crate) const LEAST_CHALLENGE_SHARE: f64 = 0.01;
/// A plan whose end has slipped is expected to need so many times that slip, or its time so far.
pub(crate) const SLIP_FACTOR: f64 = 8.0;

/// A firm bid goes back into the race once it has taken so many times its forecast, and this much more.
pub(crate) const FIRM_OVERRUN: f64 = 4.0;
pub(crate) const FIRM_GRACE_NANOS: f64 = 2e6;
/// A plan that has overrun, and cannot tell how far it has come, expects to need so many times as long.
pub(crate) const OVERRUN_GROWTH: f64 = 4.0;
/// While there is a leader that would finish, a bid that is not plausible gets trials at this pace.
pub(crate) const IMPLAUSIBLE_PACE: f64 = 0.25;

/// How many totals it takes to draw samples by counting again, where the parts of a total add up.
/// Elsewhere it takes so many for each variable.
pub(crate) const SAMPLING_RECOUNTS: f64 = 8.0;

// ---- Running

/// A second thread cannot pay for itself below this.
pub(crate) const ALONE_NANOS: f64 = 500e3;
/// With less than this for each variable, threads that share a table only repeat each other's work.
pub(crate) const NARROW_NANOS: f64 = 100e3;
pub(crate) const SMALLEST_TASK_NANOS: f64 = 50e3;
pub(crate) const TASK_NANOS_PER_VARIABLE: f64 = 1e3;
/// Entering a task and judging its size, for each mention of a variable.
pub(crate) const ENTERING_NANOS: f64 = 15.0;
/// Tasks of about this length keep a report of progress steady.
pub(crate) const REPORTED_TASK_NANOS: f64 = 4e6;
/// Work units are about this short until there are enough to balance many shards. Then they grow
/// to the most work that a crash should lose, and only then does their number grow again.
pub(crate) const SHORT_UNIT_NANOS: f64 = 5e6;
pub(crate) const LONG_UNIT_NANOS: f64 = 2e9;
/// The subtrees that an estimate counts.
pub(crate) const SUBTREE_NANOS: f64 = 2e6;

// ---- Marginals, optima and capped counts

/// Tallying one value of a listed solution.
pub(crate) const LISTED_VALUE_NANOS: f64 = 2.0;
/// A restricted count that is longer looks for the symmetries that it has left.
pub(crate) const SYMMETRY_SEARCH_NANOS: f64 = 10e6;
/// Branch and bound first pauses after this long, and more for each constraint, and then each time
/// that it has run this many times as long. A fold for the optimum may then take so many times that.
pub(crate) const FIRST_BOUNDING_NANOS: f64 = 1e6;
pub(crate) const BOUNDING_NANOS_PER_CONSTRAINT: f64 = 5e3;
pub(crate) const BOUNDING_GROWTH: f64 = 4.0;
pub(crate) const FOLDING_FACTOR: f64 = 3.0;
/// The share of that time which the fold's best method may be tried for, whatever it bids.
pub(crate) const FOLDING_TRIAL_SHARE: f64 = 0.04;
/// A circuit for assumptions may take this many times as long as the questions without it have.
pub(crate) const CIRCUIT_FACTOR: f64 = 8.0;
/// A capped count searches for solutions this long before it plans, and more for each constraint.
pub(crate) const FIRST_SEEKING_NANOS: f64 = 20e6;
pub(crate) const FIRST_SEEKING_NANOS_PER_CONSTRAINT: f64 = 5e3;
/// After that, the search gets this share of the count's time.
pub(crate) const SEEKING_SHARE: f64 = 0.25;
/// The least that the search takes for each solution.
pub(crate) const FOUND_SOLUTION_NANOS: f64 = 100.0;
/// The least work between two looks at whether the count has reached its limit.
pub(crate) const SLICE_NANOS: f64 = 10e6;

// ---- Search

/// One step of propagation.
pub(crate) const STEP_NANOS: f64 = 30.0;
/// One random descent, for each mention of a variable.
pub(crate) const DESCENT_NANOS: f64 = 60.0;
/// The share of a search that its estimate may take, and the longest search that this scales with.
pub(crate) const PROBING_SHARE: f64 = 0.004;
pub(crate) const LONGEST_PROBED_NANOS: f64 = 2e9;
/// A longer search is not worth a second descent.
pub(crate) const IMPRACTICAL_NANOS: f64 = 1e17;
/// Below this, no other order of variables is tried.
pub(crate) const ONE_ORDER_NANOS: f64 = 5e6;
/// The lead that another order needs, and that search needs over a firm bid.
pub(crate) const LEAD_OVER_ORDER: f64 = 2.5;
pub(crate) const LEAD_OVER_FIRM_BID: f64 = 8.0;
/// A search that is expected to take less is left to finish in its trials.
pub(crate) const SHORT_SEARCH_NANOS: f64 = 100e6;
/// Beside a longer search, its rivals get all the trials that they can use.
pub(crate) const LONGEST_TESTED_NANOS: f64 = 1e12;
/// A longer one is believed if, after this share of its time, it is on course within `OVERRUN`.
pub(crate) const PROVING_SHARE: f64 = 1.0 / 32.0;
pub(crate) const OVERRUN: f64 = 8.0;
/// The kernel is tried on subtrees that take about this long, since planning for it has a price.
pub(crate) const KERNEL_WORTH_NANOS: f64 = 400e3;
/// That price, for each ordered pair of a large subtree's variables.
pub(crate) const KERNEL_PAIR_NANOS: f64 = 600.0;

// ---- Tree decompositions

/// Reading one word of a set of neighbours, and how many such steps it takes to rank a vertex.
pub(crate) const ELIMINATION_STEP_NANOS: f64 = 8.0;
pub(crate) const STEPS_PER_RANKING: u64 = 12;

// ---- The kernel

/// A simple operation on one vector.
pub(crate) const VECTOR_NANOS: f64 = 0.4;
/// A state gets a program of its own if that should save this long for each variable.
pub(crate) const REFIT_NANOS: f64 = 30e3;
/// Planning for it, and more for each variable.
pub(crate) const KERNEL_PLAN_NANOS: f64 = 50e3;
pub(crate) const KERNEL_SLOT_NANOS: f64 = 9e3;
/// More for each mention of a variable, for each mention in a diagram, and for each pair of values
/// on which a constraint is tested.
pub(crate) const KERNEL_MENTION_NANOS: f64 = 700.0;
pub(crate) const KERNEL_DIAGRAM_NANOS: f64 = 7e3;
pub(crate) const KERNEL_TEST_NANOS: f64 = 25.0;
/// Placing one variable in an order.
pub(crate) const TURN_NANOS: f64 = 3e3;
/// Writing one instruction.
pub(crate) const INSTRUCTION_NANOS: f64 = 400.0;
/// Filling one entry of a rule's tables.
pub(crate) const TABLE_ENTRY_NANOS: f64 = 40.0;

/// A list of solutions gives the kernel subtrees of at most this length, so that they come steadily.
pub(crate) const LONGEST_SUBTREE_NANOS: f64 = 50e6;
/// The share of a list's time that may go into subtrees that the kernel then refuses.
pub(crate) const REFUSED_SUBTREES_SHARE: f64 = 0.03;
/// How many times as fast as plain search the kernel can be.
pub(crate) const KERNEL_GREATEST_GAIN: f64 = 200.0;

/// How much longer vector code takes at this level than with 256-bit vectors.
pub(crate) fn vector_factor(simd: Simd) -> f64 {
    match simd {
        Simd::Portable => 5.0,
        Simd::Avx2 => 1.0,
        Simd::Avx512 => 0.6,
    }
}

// ---- The cover search

/// Reading one value of one variable of a constraint.
pub(crate) const COVER_SETUP_NANOS: f64 = 30.0;
/// Clearing the bit that says whether two options conflict.
pub(crate) const COVER_PAIR_NANOS: f64 = 0.3;
/// Finding cliques, for each edge.
pub(crate) const CLIQUE_EDGE_NANOS: f64 = 200.0;
/// Setting one bit of the matrix.
pub(crate) const COVER_BIT_NANOS: f64 = 2.0;
/// Choosing an option, or only looking at what that would do, and more for each vector of a state.
pub(crate) const COVER_STEP_NANOS: f64 = 30.0;
pub(crate) const COVER_LOOK_NANOS: f64 = 4.0;
pub(crate) const COVER_VECTOR_NANOS: f64 = 2.0;
/// The search goes on alone for this long at the start, and whenever the kernel declines a subtree.
pub(crate) const COVER_REFUSAL_NANOS: f64 = 100e6;
/// The share of the best other bid that its own may take.
pub(crate) const COVER_BIDDING_SHARE: f64 = 0.06;
/// The share of a search that a closer estimate may take.
pub(crate) const COVER_PROBING_SHARE: f64 = 0.01;

/// How much longer it takes at this level than with 256-bit vectors.
pub(crate) fn cover_factor(simd: Simd) -> f64 {
    if simd == Simd::Portable { 2.0 } else { 1.0 }
}

// ---- The join

/// Testing one pair of values.
pub(crate) const PAIR_TEST_NANOS: f64 = 10.0;
/// One node of a block's search, or one value of a row.
pub(crate) const LISTING_NANOS: f64 = 4.0;
/// One bit set of one tile.
pub(crate) const TILE_NANOS: f64 = 0.6;
/// Sorting one row by the value of one variable, and beginning one term of a sieve.
pub(crate) const SIFTING_NANOS: f64 = 1.7;
pub(crate) const TERM_NANOS: f64 = 150.0;
/// A sieve gains on bit sets that would take longer than this, and its time grows by that power.
pub(crate) const SIEVED_NANOS: f64 = 2e6;
pub(crate) const SIEVE_EXPONENT: f64 = 0.77;
/// In a sieve: one row meeting one tile, and more for each cell that it reads.
pub(crate) const TALLYING_NANOS: f64 = 0.7;
pub(crate) const CELL_NANOS: f64 = 0.45;
/// Entering one value of a row in a tile, and filling a tile's table for one place.
pub(crate) const INDEXING_NANOS: f64 = 1.0;
pub(crate) const TABULATING_NANOS: f64 = 300.0;

/// How many counts it takes to tally the rows or their scores too.
pub(crate) const JOIN_TALLYING_FACTOR: f64 = 3.0;

// ---- The sweep

/// Making a child that was looked up and merging it, and adding one limb of its count.
pub(crate) const SWEEP_EDGE_NANOS: f64 = 10.0;
pub(crate) const SWEEP_LIMB_NANOS: f64 = 0.7;
/// A layer of this size misses the cache so often that it takes twice as long. Larger ones slow
/// down by the logarithm of their size.
pub(crate) const SWEEP_CACHED_BYTES: f64 = 16e6;
/// Finding a state's group, or moving it to or from a block's circuit, and one gate of that.
pub(crate) const SWEEP_GROUPING_NANOS: f64 = 6.0;
pub(crate) const SWEEP_GATE_NANOS: f64 = 0.5;
/// Working out a state's moves, or one child.
pub(crate) const SWEEP_WORK_NANOS: f64 = 25.0;
/// The states that pay for one more thread in a step, and in a step whose threads hand each other
/// their children, which takes half as much work again.
pub(crate) const SWEEP_THREAD_STATES: f64 = 3e3;
pub(crate) const SWEEP_EXCHANGING_STATES: f64 = 25e3;
/// Writing one byte of a layer to disk, and reading it back.
pub(crate) const SPILLED_BYTE_NANOS: f64 = 1.0;
/// How many forward passes it takes to go backward too.
pub(crate) const SWEEP_BACKWARD_FACTOR: f64 = 4.0;
/// A sweep that wins mostly does so by far, so its bid may take this share of the best other one.
pub(crate) const SWEEP_BIDDING_SHARE: f64 = 0.14;
/// The least that a bid takes, and more for each mention of a variable.
pub(crate) const SWEEP_BID_NANOS: f64 = 400e3;
pub(crate) const SWEEP_MENTION_NANOS: f64 = 600.0;
/// Beginning a layer.
pub(crate) const SWEEP_LAYER_NANOS: f64 = 500.0;
/// Turning one option, or one part of a rule, into a program.
pub(crate) const SWEEP_COMPILING_NANOS: f64 = 60.0;
/// Making the field of one sum.
pub(crate) const SWEEP_FIELD_NANOS: f64 = 5e3;
/// Growing and judging one order, for each mention of a variable.
pub(crate) const SWEEP_ORDERING_NANOS: f64 = 250.0;
/// One step of an order that is grown rule by rule.
pub(crate) const SWEEP_RULE_STEP_NANOS: f64 = 4.0;
/// The time for orders before the first trial, and their share of the best one's time after that.
pub(crate) const FIRST_ORDERING_NANOS: f64 = 1e6;
pub(crate) const ORDERING_SHARE: f64 = 0.05;
/// The share of the best order's time that the trials of each other order may take.
pub(crate) const RIVAL_ORDER_SHARE: f64 = 0.02;

// ---- The cache

/// Trying one order, for each variable and each mention of one.
pub(crate) const ORDERING_NANOS: f64 = 150.0;
/// One value of one subproblem.
pub(crate) const CACHE_ENTRY_NANOS: f64 = 150.0;
/// Building and looking up a key, and storing it.
pub(crate) const CACHE_KEY_NANOS: f64 = 100.0;
pub(crate) const CACHE_STORE_NANOS: f64 = 200.0;
/// One word or link, in finding components.
pub(crate) const CACHE_VISIT_NANOS: f64 = 4.0;

/// A literal that the SAT solver chooses or propagates, and a clause that it learns.
pub(crate) const SAT_PROPAGATION_NANOS: f64 = 60.0;
pub(crate) const SAT_CONFLICT_NANOS: f64 = 2000.0;

/// How many counts it takes to record a circuit, and to fold it both ways.
pub(crate) const RECORDING_FACTOR: f64 = 2.0;

// ---- Elimination

/// The least that a bid takes for each mention of a variable, and its share of the best other one.
pub(crate) const ELIMINATION_BID_NANOS: f64 = 600.0;
pub(crate) const ELIMINATION_BIDDING_SHARE: f64 = 0.05;
/// A mention takes this long instead where it is a link of a chain.
pub(crate) const CHAIN_LINK_NANOS: f64 = 3000.0;
/// The search for an order takes this share of the best one's time, and no more than the longest.
pub(crate) const DECOMPOSING_SHARE: f64 = 0.2;
pub(crate) const LONGEST_DECOMPOSING_NANOS: f64 = 200e6;
/// A longer elimination is refused.
pub(crate) const LONGEST_ELIMINATION_NANOS: f64 = 1e15;
/// Making one factor, and trying one row of it.
pub(crate) const FACTOR_NANOS: f64 = 300.0;
pub(crate) const FACTOR_ROW_NANOS: f64 = 20.0;
/// Beginning one table.
pub(crate) const CONTRACTION_NANOS: f64 = 700.0;
/// One product of doubles, and of packed entries, which take more for each pair of their words.
pub(crate) const DOUBLE_PRODUCT_NANOS: f64 = 0.5;
pub(crate) const PACKED_PRODUCT_NANOS: f64 = 3.0;
pub(crate) const WORD_PRODUCT_NANOS: f64 = 0.8;
/// Writing and measuring one word of a dense table, and touching a byte for the first time.
pub(crate) const DENSE_CELL_NANOS: f64 = 0.7;
pub(crate) const FRESH_BYTE_NANOS: f64 = 0.4;
/// Reading one entry of a sparse table, and finding the place of one product.
pub(crate) const SPARSE_ENTRY_NANOS: f64 = 25.0;
pub(crate) const SPARSE_PAIR_NANOS: f64 = 45.0;

// ---- Cliques

/// One constraint of a block or of two, evaluated; and one row against one tile of another block.
pub(crate) const CLIQUE_CHECK_NANOS: f64 = 20.0;
pub(crate) const CLIQUE_TILE_NANOS: f64 = 3.0;

// ---- Lifted counting

/// Its bid may take this share of the best other one, and takes so long for each value in each constraint.
pub(crate) const LIFTED_BIDDING_SHARE: f64 = 0.01;
pub(crate) const LIFTED_EXTRACTING_NANOS: f64 = 300.0;
/// Ordering the variables, for each pair of them.
pub(crate) const LIFTED_ORDERING_NANOS: f64 = 3.0;
/// Writing one entry of a formula.
pub(crate) const LIFTED_ENTRY_NANOS: f64 = 30.0;
/// One look at an entry of a formula, and what a branch or a lookup takes beside those.
pub(crate) const LIFTED_WORK_NANOS: f64 = 5.0;
pub(crate) const LIFTED_BRANCH_NANOS: f64 = 2000.0;
/// Until it has finished, it expects to need at least so many times what it has spent.
pub(crate) const LIFTED_LEAST_GROWTH: f64 = 8.0;
/// Its early forecasts are far too high where it works. So where its subproblems are highly symmetric, it
/// hopes to need only so many times what it has spent, as long as that lies within these times.
pub(crate) const LIFTED_HOPED_GROWTH: f64 = 12.0;
pub(crate) const LIFTED_HOPED_NANOS: [f64; 2] = [1e9, 30e9];
/// Trials that double within this time outlast that hope, and the wildest of its early forecasts.
pub(crate) const LIFTED_PROBATION_NANOS: f64 = 2.0 * LIFTED_HOPED_NANOS[1] / LIFTED_HOPED_GROWTH;

// ---- The permanent

/// One item in one set of values.
pub(crate) const PERMANENT_ENTRY_NANOS: f64 = 0.8;
