//! The depth-first search, and an estimate of its time.

use super::isa::{CLOSED, Isa, LANES, Vector, Vectorised, dispatch};
use super::matrix::Matrix;
use crate::base::costs::{
    COVER_LOOK_NANOS, COVER_REFUSAL_NANOS, COVER_STEP_NANOS, COVER_VECTOR_NANOS, HOPELESS,
    cover_factor,
};
use crate::engine::Engine;
use crate::kernel::handover::Handover;
use crate::store::{Store, VarId, ones};
use crate::{Count, Simd};

/// Looking ahead breaks ties between items of at most this many options, and so many of them.
const WIDEST_TIE: u8 = 3;
const MOST_TIES: usize = 12;
/// An item whose options add this much pressure each is seldom bettered.
const TELLING_PRESSURE: u32 = 55;
/// The nodes of each level that stand for a subtree which the kernel is offered.
const OFFER_CROWD: usize = 32;
const STEPS_BETWEEN_POLLS: u64 = 1 << 12;

/// What a state comes to once every option that is an item's last has been chosen.
pub(super) enum Node {
    Failed,
    Solved,
    /// On this item.
    Branch(usize),
}

/// Takes states from one branching to the next.
pub(super) struct Stepper<'m> {
    matrix: &'m Matrix,
    pub(super) simd: Simd,
    looks_ahead: bool,
    counts: Vec<Vector>,
    /// The options chosen.
    path: Vec<u32>,
    /// How many options it has chosen, and how many it has only looked at.
    steps: u64,
    looks: u64,
}

impl<'m> Stepper<'m> {
    pub(super) fn new(matrix: &'m Matrix, simd: Simd, looks_ahead: bool) -> Self {
        let counts = vec![Vector::default(); matrix.blocks.len()];
        Self { matrix, simd, looks_ahead, counts, path: Vec::new(), steps: 0, looks: 0 }
    }

    /// The time that it has taken, with 256-bit vectors.
    #[inline(always)]
    pub(super) fn nanos(&self) -> f64 {
        let pass = self.matrix.width as f64 * COVER_VECTOR_NANOS;
        self.steps as f64 * (COVER_STEP_NANOS + pass)
            + self.looks as f64 * (COVER_LOOK_NANOS + pass)
    }

    /// Chooses `option`, and all that this forces.
    pub(super) fn advance(&mut self, state: &mut [Vector], option: u32) -> Node {
        struct Advance<'a, 'm>(&'a mut Stepper<'m>, &'a mut [Vector], u32);
        impl Vectorised for Advance<'_, '_> {
            type Output = Node;

            #[inline(always)]
            fn run(self, isa: impl Isa) -> Node {
                self.0.advance_with(isa, self.1, self.2)
            }
        }
        dispatch(self.simd, Advance(self, state, option))
    }

    #[inline(always)]
    fn advance_with(&mut self, isa: impl Isa, state: &mut [Vector], mut option: u32) -> Node {
        let matrix = self.matrix;
        loop {
            self.path.push(option);
            self.steps += 1;
            match matrix.choose(isa, state, option, &mut self.counts) {
                0 => return Node::Failed,
                1 => {}
                CLOSED => return matrix.any_open(state).map_or(Node::Solved, Node::Branch),
                fewest => return Node::Branch(self.branching_item(isa, state, fewest)),
            }
            let Some(forced) = matrix.find_live(state, self.last_with(isa, 1), Some) else {
                return Node::Failed;
            };
            option = forced;
        }
    }

    /// One with fewest options in the first unfinished tier, or else in all.
    #[inline(always)]
    fn branching_item(&mut self, isa: impl Isa, state: &[Vector], mut fewest: u8) -> usize {
        let mut pressure = Vector::default();
        for &counts in &self.counts {
            pressure = isa.add(pressure, isa.pressure(counts));
        }
        for tier in &self.matrix.tiers {
            let mut least = Vector([CLOSED; LANES]);
            for (&counts, &mask) in self.counts.iter().zip(tier) {
                least = isa.min(least, isa.add(counts, mask));
            }
            if isa.least(least) != CLOSED {
                fewest = isa.least(least);
                for (counts, &mask) in self.counts.iter_mut().zip(tier) {
                    *counts = isa.add(*counts, mask);
                }
                break;
            }
        }
        if self.looks_ahead && fewest <= WIDEST_TIE {
            let enough = (isa.sum(pressure) + TELLING_PRESSURE) * u32::from(fewest);
            self.most_telling(isa, state, fewest, enough)
        } else {
            self.last_with(isa, fewest)
        }
    }

    /// An item with this count. No branch depends on which it is.
    #[inline(always)]
    fn last_with(&self, isa: impl Isa, count: u8) -> usize {
        let mut item = 0;
        for (block, &counts) in self.counts.iter().enumerate() {
            let lanes = isa.find(counts, count);
            let here = block * LANES + lanes.trailing_zeros() as usize;
            item = std::hint::select_unpredictable(lanes != 0, here, item);
        }
        item
    }

    /// Of the items with this count, the one whose options bring the others nearest to failing,
    /// or the first that brings `enough` pressure.
    #[inline(always)]
    fn most_telling(&mut self, isa: impl Isa, state: &[Vector], count: u8, enough: u32) -> usize {
        let (matrix, mut ties, mut len) = (self.matrix, [0; MOST_TIES], 0);
        for (block, &counts) in self.counts.iter().enumerate() {
            for lane in ones(isa.find(counts, count).into()).take(MOST_TIES - len) {
                ties[len] = block * LANES + lane;
                len += 1;
            }
        }
        if len == 1 {
            return ties[0];
        }
        let mut best = 0;
        for &item in &ties[..len] {
            let mut pressure = 0;
            matrix.find_live(
                state,
                item,
                #[inline(always)]
                |option| {
                    pressure += matrix.pressure(isa, state, option);
                    None::<()>
                },
            );
            self.looks += u64::from(count);
            if pressure > enough {
                return item;
            }
            best = best.max(u64::from(pressure) << 32 | item as u64);
        }
        best as u32 as usize
    }

    /// Makes `child` the next branch of `parent` on `item`, if there is one. Its option leaves the
    /// parent, since a clause may have several true options and must count them only once.
    #[inline(always)]
    fn next_branch(
        &mut self,
        parent: &mut [Vector],
        item: usize,
        child: &mut [Vector],
    ) -> Option<Node> {
        let option = self.matrix.find_live(parent, item, Some)?;
        child.copy_from_slice(parent);
        self.matrix.remove(parent, option);
        Some(self.advance(child, option))
    }

    /// Estimates the search below `root` by stochastic enumeration (Rubinstein 2013): a random
    /// `crowd` of each level's nodes stands for them all. It gives up once the estimate passes `most`
    /// nanoseconds, or its own time `limit`.
    pub(super) fn estimate(
        &mut self,
        root: &[Vector],
        crowd: usize,
        most: f64,
        limit: f64,
    ) -> Estimate {
        let (mut rng, mut child) = (fastrand::Rng::with_seed(0), root.to_vec());
        let (mut estimate, mut weight, mut level) = (Estimate::default(), 1.0, Vec::new());
        if let Node::Branch(item) = self.advance(&mut child, self.matrix.no_option()) {
            level.push((item, child.clone()));
        }
        while !level.is_empty() && estimate.nanos <= most {
            let (began, mut next, mut seen) = (self.nanos(), Vec::<(usize, Vec<Vector>)>::new(), 0);
            for (item, mut parent) in level {
                while self.nanos() <= limit
                    && let Some(node) = self.next_branch(&mut parent, item, &mut child)
                {
                    self.path.clear();
                    match node {
                        Node::Failed => estimate.failures += weight,
                        Node::Solved => estimate.solutions += weight,
                        Node::Branch(item) => {
                            seen += 1;
                            if next.len() < crowd {
                                next.push((item, child.clone()));
                            } else if let Some(kept) = next.get_mut(rng.u32(..seen) as usize) {
                                kept.0 = item;
                                kept.1.copy_from_slice(&child);
                            }
                        }
                    }
                }
            }
            estimate.nanos += weight * (self.nanos() - began);
            weight *= f64::from(seen) / next.len().max(1) as f64;
            level = next;
        }
        estimate
    }
}

#[derive(Default)]
pub(super) struct Estimate {
    pub(super) nanos: f64,
    pub(super) solutions: f64,
    pub(super) failures: f64,
}

/// A node whose branches are being counted.
struct Frame {
    item: usize,
    /// The length of its path.
    depth: usize,
    began: f64,
}

/// One thread's search.
pub(super) struct Searcher<'m> {
    pub(super) stepper: Stepper<'m>,
    pub(super) handover: Handover,
    /// The component's variables.
    vars: &'m [VarId],
    /// The time of the next offer to the kernel, and how long a refusal puts that off.
    next_offer: f64,
    pause: f64,
    /// The time at which it gives up.
    pub(super) limit: f64,
}

impl<'m> Searcher<'m> {
    pub(super) fn new(stepper: Stepper<'m>, vars: &'m [VarId], handover: Handover) -> Self {
        let pause = COVER_REFUSAL_NANOS * handover.overhead;
        Self { stepper, handover, vars, next_offer: pause, pause, limit: f64::INFINITY }
    }

    /// The count of the engine's state, which it leaves as it was, unless it has to give up.
    pub(super) fn run(&mut self, engine: &mut Engine) -> Option<Count> {
        let (matrix, width) = (self.stepper.matrix, self.stepper.matrix.width);
        // The state of each frame, and then that of the node in hand.
        let Some(mut states) = matrix.read(&engine.store) else { return Some(Count::ZERO) };
        let (mut frames, mut solutions, mut handed) = (Vec::new(), 0_u64, Count::ZERO);
        let mut next_poll = self.stepper.steps;
        self.stepper.path.clear();
        let mut node = Some(self.stepper.advance(&mut states, matrix.no_option()));
        loop {
            match node {
                Some(Node::Failed) => {}
                Some(Node::Solved) => solutions += 1,
                Some(Node::Branch(item)) => {
                    let (depth, at) = (self.stepper.path.len(), frames.len() * width);
                    if self.clock() >= self.next_offer
                        && self.handover.is_due(depth)
                        && let Some(count) = self.hand_over(engine, &states[at..][..width])
                    {
                        handed += count;
                    } else {
                        frames.push(Frame { item, depth, began: self.clock() });
                        states.resize(states.len().max(at + 2 * width), Vector::default());
                    }
                }
                None => {
                    if let Some(Frame { depth, began, .. }) = frames.pop() {
                        self.handover.note(depth, self.clock() - began);
                    }
                }
            }
            if self.stepper.steps >= next_poll {
                next_poll = self.stepper.steps + STEPS_BETWEEN_POLLS;
                if self.clock() > self.limit || engine.store.stop.poll() {
                    return None;
                }
            }
            let Some(frame) = frames.last() else { return Some(handed + Count::from(solutions)) };
            self.stepper.path.truncate(frame.depth);
            let (parent, rest) = states[(frames.len() - 1) * width..].split_at_mut(width);
            node = self.stepper.next_branch(parent, frame.item, &mut rest[..width]);
        }
    }

    pub(super) fn clock(&self) -> f64 {
        self.stepper.nanos() + self.handover.kernel_nanos
    }

    /// The count of the node in hand, if the kernel is quicker at it.
    #[cold]
    fn hand_over(&mut self, engine: &mut Engine, state: &[Vector]) -> Option<Count> {
        let Stepper { matrix, simd, looks_ahead, path, .. } = &self.stepper;
        let options = || matrix.options.iter().copied().zip(0..);
        // An option that the engine has fixed was chosen before the search began.
        let is_gone = |&((var, _), option): &((VarId, i64), u32)| {
            !(matrix.is_live(state, option) || path.contains(&option) || engine.store.is_fixed(var))
        };
        let gone: Vec<_> = options().filter(is_gone).collect();
        let restrict = |store: &mut Store| {
            let mut chosen = path[1..].iter().map(|&option| matrix.options[option as usize]);
            chosen.try_for_each(|(var, value)| store.fix(var, value))?;
            gone.iter().try_for_each(|&((var, value), _)| store.remove(var, value))
        };
        if !engine.descend(restrict) {
            return Some(Count::ZERO);
        }
        // Subtrees of one depth differ widely, so their mean says little about this one.
        let own = Stepper::new(matrix, *simd, *looks_ahead).estimate(
            state,
            OFFER_CROWD,
            HOPELESS,
            HOPELESS,
        );
        let rival = own.nanos * cover_factor(*simd);
        let count = self.handover.count(path.len(), engine, self.vars.iter().copied(), rival);
        engine.store.pop();
        if count.is_none() {
            self.next_offer = self.clock() + self.pause;
        }
        count
    }
}
