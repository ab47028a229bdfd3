//! What a forward pass keeps of its steps, in order to go back over them.

use crate::algebra::{Edge, Label, Tally, Unrounded};
use std::ops::Range;

/// The edges of a chain of steps into a layer.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) edges: Vec<Edge>,
    pub(super) labels: Vec<Label>,
    /// In place of those, if several steps were taken as a block.
    pub(super) block: Option<Box<BlockTrace>>,
}

/// A step or a block that was taken.
pub(super) struct Traced {
    pub(super) steps: Range<usize>,
    /// Of the states before it.
    pub(super) counts: Tally,
    pub(super) trace: Trace,
    /// The counts after it, if those were then rounded.
    pub(super) unrounded: Option<Unrounded>,
}

impl Traced {
    pub(super) fn new(
        steps: Range<usize>,
        mut counts: Tally,
        mut trace: Trace,
        unrounded: Option<Unrounded>,
    ) -> Self {
        counts.data.shrink_to_fit();
        trace.edges.shrink_to_fit();
        Self { steps, counts, trace, unrounded }
    }

    pub(super) fn bytes(&self) -> usize {
        let unrounded = self.unrounded.as_ref().map_or(0, Unrounded::bytes);
        size_of::<Self>() + self.counts.bytes() + self.trace.bytes() + unrounded
    }
}

/// The edges of one group of each class. A class's outputs lie together, group by group.
#[derive(Default)]
pub(super) struct BlockTrace {
    pub(super) classes: Vec<ClassTrace>,
    /// By step.
    pub(super) labels: Vec<Vec<Label>>,
    /// The states before the block, by class, group and rank.
    pub(super) sources: Vec<u32>,
}

pub(super) struct ClassTrace {
    pub(super) groups: usize,
    /// Where its states begin among the sources.
    pub(super) start: usize,
    /// How many states a group has before each step, and after the last.
    pub(super) sizes: Vec<usize>,
    /// By step, between ranks.
    pub(super) edges: Vec<Vec<Edge>>,
}

impl Trace {
    pub(super) fn bytes(&self) -> usize {
        let of_block = |block: &BlockTrace| {
            let edges = block.classes.iter().flat_map(|class| &class.edges);
            let labels = block.labels.iter().map(|own| size_of_val(&own[..]));
            let lists = edges.map(|own| size_of_val(own) + size_of_val(&own[..])).chain(labels);
            lists.sum::<usize>() + size_of_val(&block.sources[..])
        };
        let own = size_of_val(&self.edges[..]) + size_of_val(&self.labels[..]);
        own + self.block.as_deref().map_or(0, of_block)
    }
}

impl ClassTrace {
    pub(super) fn inputs(&self) -> usize {
        self.sizes[0]
    }

    pub(super) fn outputs(&self) -> usize {
        self.sizes[self.edges.len()]
    }
}

impl BlockTrace {
    /// Adds a step of all the classes' first groups, given the parents' ranks and the children's
    /// classes. Gives the children's ranks.
    pub(super) fn add_step(
        &mut self,
        edges: &[Edge],
        labels: Vec<Label>,
        ranks: &[u32],
        classes: &[u32],
    ) -> Vec<u32> {
        self.labels.push(labels);
        let step = self.labels.len() - 1;
        for class in &mut self.classes {
            class.sizes.push(0);
            class.edges.push(Vec::new());
        }
        let rank = |&class: &u32| {
            let size = &mut self.classes[class as usize].sizes[step + 1];
            *size += 1;
            *size as u32 - 1
        };
        let later: Vec<_> = classes.iter().map(rank).collect();
        for &Edge { parent, child, label } in edges {
            let edge = Edge { parent: ranks[parent as usize], child: later[child as usize], label };
            self.classes[classes[child as usize] as usize].edges[step].push(edge);
        }
        later
    }

    /// Each class, with the place of its first output in the layer after the block.
    pub(super) fn classes(&self) -> impl Iterator<Item = (&ClassTrace, usize)> {
        self.classes.iter().scan(0, |first, class| {
            let end = *first + class.groups * class.outputs();
            Some((class, std::mem::replace(first, end)))
        })
    }

    /// The tallies before each step, given those of a group's states before the first.
    pub(super) fn replay(&self, class: &ClassTrace, inputs: Tally) -> Vec<Tally> {
        let mut all = vec![inputs];
        for step in 0..class.edges.len() - 1 {
            let (edges, labels) = (&class.edges[step], &self.labels[step]);
            all.push(follow(&all[step], edges, labels, class.sizes[step + 1]));
        }
        all
    }
}

/// The tallies of so many children.
pub(super) fn follow(parents: &Tally, edges: &[Edge], labels: &[Label], children: usize) -> Tally {
    let mut tally = Tally::zeros(parents.shape, children);
    let is_plain =
        labels.len() <= edges.len() * parents.shape.cells && labels.iter().all(Label::is_plain);
    tally.add(parents, edges, (!is_plain).then_some(labels));
    tally
}
