//! AND/OR search with context caching (Dechter and Mateescu, 2007): count along a fixed pseudo-tree
//! of the variables, and remember each subtree's count by what its ancestors leave to it.

mod bid;
mod context;
mod order;
mod pseudo_tree;
mod table;
mod width;

pub(crate) use bid::bid;

use crate::algebra::Value;
use crate::base::costs::{CACHE_STORE_NANOS, STEP_NANOS};
use crate::base::{Key, Settings};
use crate::circuit::Recorder;
use crate::engine::Engine;
use crate::store::VarId;
use crate::structure::branching;
use crate::structure::graph::ConstraintGraph;
use crate::{Method, Stats};
use context::Contexts;
use order::Layout;
use std::ops::Range;
use table::Table;

/// What the threads share. It serves every state at or below the one that it was made at.
struct Cache {
    contexts: Contexts,
    table: Table,
    nodes_of: foldhash::HashMap<VarId, u32>,
    /// Whether the tree forks anywhere.
    separates: bool,
    /// The bytes that a circuit may take beside the table.
    circuit_room: usize,
}

impl Cache {
    fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        layout: &Layout,
        settings: &Settings,
        is_recording: bool,
    ) -> Option<Self> {
        let tree = &layout.tree;
        let circuit_room = if is_recording { settings.memory / 4 * 3 } else { 0 };
        Some(Self {
            contexts: Contexts::new(engine, graph, tree)?,
            table: Table::new(graph.len(), settings.memory - circuit_room, settings.hash_mask),
            circuit_room,
            nodes_of: graph.vars.iter().copied().zip(tree.nodes.iter().copied()).collect(),
            separates: tree.ends.iter().any(|&end| end as usize != graph.len()),
        })
    }

    fn walker(&self, recorder: Recorder) -> Walker<'_> {
        Walker {
            cache: self,
            recorder,
            partial_sums: vec![0; self.contexts.slots],
            restricted: Vec::new(),
            key: Key::default(),
            keys: Vec::new(),
            frames: Vec::new(),
            sizes: Vec::new(),
            uncached_nodes: 0.0,
            hits: 0,
            stores: 0,
        }
    }
}

/// A node whose values are being tried.
struct Frame {
    at: usize,
    next: Option<i64>,
    sum: Value,
    /// The sum over the variable's values if it is loose, so that one stands for them all.
    ways: Option<Value>,
    /// How many values have been descended into, and how many have not failed.
    taken: u64,
    possible: u64,
    key_start: usize,
    uncached_before: f64,
    /// The product that it is a factor of, and where the nodes of that end.
    outer: (Value, usize),
}

/// One thread's way through the tree.
struct Walker<'c> {
    cache: &'c Cache,
    recorder: Recorder,
    partial_sums: Vec<i64>,
    /// The nodes whose domains were narrowed from outside, ascending.
    restricted: Vec<u32>,
    key: Key,
    /// The keys of the frames.
    keys: Vec<u64>,
    frames: Vec<Frame>,
    /// In a trial, by node: the total size of the subtrees that it stored, and their number.
    sizes: Vec<(f64, f64)>,
    /// About how many nodes the walk would have opened without the table.
    uncached_nodes: f64,
    hits: u64,
    stores: u64,
}

/// A walk ran out of steps or room, or was stopped, with this logarithm of its share of the tree done.
struct Abandoned(f64);

impl Walker<'_> {
    /// Notes that the engine's state differs from the cache's own by restrictions on these variables.
    fn restrict(&mut self, restricted: &[VarId]) {
        self.restricted.clear();
        self.restricted.extend(restricted.iter().filter_map(|var| self.cache.nodes_of.get(var)));
        self.restricted.sort_unstable();
        self.restricted.dedup();
    }

    fn clock(&self, engine: &Engine) -> f64 {
        engine.steps as f64 * STEP_NANOS + self.stores as f64 * CACHE_STORE_NANOS
    }

    fn is_out_of_room(&self) -> bool {
        self.recorder.bytes() > self.cache.circuit_room
    }

    fn stats(&self) -> Stats {
        let mut stats = Stats {
            cache_hits: self.hits,
            cache_stores: self.stores,
            cache_evictions: self.cache.table.take_evictions(),
            ..Stats::default()
        };
        stats.used(Method::Cache);
        if self.cache.separates {
            stats.used(Method::Components);
        }
        stats
    }

    /// The value of the whole tree, unless that takes more than `nanos`.
    fn walk(&mut self, engine: &mut Engine, nanos: f64) -> Result<Value, Abandoned> {
        let mut limit = engine.steps.saturating_add((nanos / STEP_NANOS) as u64);
        let (mut product, mut range) = (Value::ONE, 0..self.cache.contexts.nodes.len());
        let stop = engine.store.stop.clone();
        loop {
            let is_new = self.multiply_known(engine, &mut range, &mut product);
            let Some(frame) = self.frames.last_mut() else { return Ok(product) };
            if !is_new {
                engine.store.pop();
                self.recorder.add(&mut frame.sum, product, &stop);
            }
            let node = &self.cache.contexts.nodes[frame.at];
            let value = frame.descend(engine, node.var(), limit);
            let (below, is_loose) = (frame.at + 1..node.end as usize, frame.ways.is_some());
            if engine.steps > limit || stop.result().is_err() || self.is_out_of_room() {
                return Err(self.abandon(engine, value.is_some()));
            }
            if let Some(value) = value {
                node.record(value, &mut self.partial_sums);
                product =
                    if is_loose { Value::ONE } else { self.recorder.factor(engine, node.var()) };
                range = below;
                continue;
            }
            let Some(Frame { at, sum: mut count, ways, key_start, uncached_before, outer, .. }) =
                self.frames.pop()
            else {
                return Ok(Value::ZERO);
            };
            self.recorder.multiply(&mut count, ways.unwrap_or(Value::ONE), &stop);
            self.cache.table.insert(at, &self.keys[key_start..], &count);
            self.keys.truncate(key_start);
            self.stores += 1;
            limit = limit.saturating_sub((CACHE_STORE_NANOS / STEP_NANOS) as u64);
            if let Some((total, number)) = self.sizes.get_mut(at) {
                *total = (*total + self.uncached_nodes - uncached_before).min(1e200);
                *number += 1.0;
            }
            (product, range) = (outer.0, node.end as usize..outer.1);
            self.recorder.multiply(&mut product, count, &stop);
        }
    }

    /// Multiplies subtrees into `product` until one is unknown. Then opens a frame, and says so.
    #[inline]
    fn multiply_known(
        &mut self,
        engine: &Engine,
        range: &mut Range<usize>,
        product: &mut Value,
    ) -> bool {
        let (nodes, stop) = (&self.cache.contexts.nodes, &engine.store.stop);
        while range.start < range.end && !product.is_zero() {
            let (at, node) = (range.start, &nodes[range.start]);
            if let Some(value) = engine.store.value(node.var()) {
                node.record(value, &mut self.partial_sums);
                let factor = self.recorder.factor(engine, node.var());
                self.recorder.multiply(product, factor, stop);
                range.start += 1;
                continue;
            }
            range.start = node.end as usize;
            // A loose leaf needs neither a key nor a search.
            if node.end as usize == at + 1 && branching::is_loose(engine, node.var()) {
                let factor = self.recorder.factor(engine, node.var());
                self.recorder.multiply(product, factor, stop);
                continue;
            }
            self.key.clear();
            node.write_key(engine, &self.partial_sums, &mut self.key);
            if self.restricted.last().is_some_and(|&last| last as usize >= at) {
                for &inside in
                    self.restricted.iter().filter(|&&n| (at as u32..node.end).contains(&n))
                {
                    self.key.flag(true);
                    self.key.number((inside as usize - at) as u64);
                    nodes[inside as usize].own.write(&engine.store, &mut self.key);
                }
            }
            self.key.flag(false);
            let key = self.key.finish();
            if let Some(count) = self.cache.table.get(at, key) {
                self.hits += 1;
                if let Some((total, number)) = self.sizes.get(at) {
                    self.uncached_nodes += total / number.max(1.0);
                }
                self.recorder.multiply(product, count, stop);
                continue;
            }
            let is_loose = branching::is_loose(engine, node.var());
            self.frames.push(Frame {
                at,
                next: Some(if is_loose {
                    engine.store.max(node.var())
                } else {
                    engine.store.min(node.var())
                }),
                sum: Value::ZERO,
                ways: is_loose.then(|| self.recorder.factor(engine, node.var())),
                taken: 0,
                possible: if is_loose { 1 } else { engine.store.size(node.var()) },
                key_start: self.keys.len(),
                uncached_before: self.uncached_nodes,
                outer: (std::mem::take(product), range.end),
            });
            self.keys.extend(key);
            self.uncached_nodes += 1.0;
            return true;
        }
        false
    }

    #[cold]
    fn abandon(&mut self, engine: &mut Engine, is_top_open: bool) -> Abandoned {
        (usize::from(!is_top_open)..self.frames.len()).for_each(|_| engine.store.pop());
        // The share is `done` times two to the `scale`, since it may be too small for a float.
        let (mut done, mut scale) = (1.0, 0.0_f64);
        for frame in self.frames.drain(..).rev() {
            if frame.taken > 1 {
                (done, scale) = ((frame.taken - 1) as f64 + done * scale.exp2(), 0.0);
            }
            scale -= (frame.possible.max(1) as f64).log2();
        }
        self.keys.clear();
        Abandoned(scale + f64::log2(done))
    }
}

impl Frame {
    /// Descends into the next value that propagation accepts, if one is still needed.
    #[inline]
    fn descend(&mut self, engine: &mut Engine, var: VarId, limit: u64) -> Option<i64> {
        if engine.problem.is_witness(var) && !self.sum.is_zero() {
            return None;
        }
        while let Some(value) = self.next {
            self.next = engine.store.next_value(var, value);
            if engine.descend(|store| store.fix(var, value)) {
                self.taken += 1;
                return Some(value);
            }
            self.possible = self.possible.saturating_sub(1);
            if engine.steps > limit || engine.store.stop.result().is_err() {
                break;
            }
        }
        None
    }
}
