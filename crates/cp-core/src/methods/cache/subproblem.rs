//! Subproblems as sets of bits, and their division into components.
//!
//! An *item* is a variable or a constraint. A subproblem is the items that are still *live*: free,
//! or not entailed. An item is *marked* if a key must say more of it: a variable's narrowed domain,
//! or the residue of a constraint with a fixed variable. Items are numbered along the pseudo-tree,
//! so a subproblem and an item's links each lie in few words.

use crate::base::Key;
use crate::engine::{Engine, Flat, Form};
use crate::store::{Store, VarId, ones};
use crate::structure::graph::ConstraintGraph;
use smallvec::SmallVec;
use std::ops::Range;

const NO_ITEM: u32 = u32::MAX;

/// So many words in a row with the same bits.
#[derive(Clone, Copy)]
pub(super) struct Run {
    first: u32,
    len: u32,
    live: u64,
    marked: u64,
}

impl Run {
    fn words(&self) -> Range<usize> {
        self.first as usize..(self.first + self.len) as usize
    }
}

fn items_of(word: usize, bits: u64) -> impl Iterator<Item = usize> {
    ones(bits).map(move |bit| word * 64 + bit)
}

/// The live items of a subproblem, ascending. Its variables come first.
pub(super) fn live_items(runs: &[Run]) -> impl Iterator<Item = usize> {
    runs.iter().flat_map(|run| run.words().flat_map(|word| items_of(word, run.live)))
}

/// The lowest variable of a subproblem, which is the highest in the pseudo-tree.
pub(super) fn first_item(runs: &[Run]) -> usize {
    runs[0].first as usize * 64 + runs[0].live.trailing_zeros() as usize
}

/// The items of some of the engine's variables or constraints.
struct Numbering {
    least: u32,
    items: Vec<u32>,
}

impl Numbering {
    fn new(ids: impl Iterator<Item = u32> + Clone, first_item: usize) -> Self {
        let (least, most) = (ids.clone().min().unwrap_or(0), ids.clone().max().unwrap_or(0));
        let mut items = vec![NO_ITEM; (most - least) as usize + 1];
        ids.zip(first_item as u32..).for_each(|(id, item)| items[(id - least) as usize] = item);
        Self { least, items }
    }

    #[inline]
    fn item(&self, id: u32) -> Option<usize> {
        let item = *self.items.get(id.wrapping_sub(self.least) as usize)?;
        (item != NO_ITEM).then_some(item as usize)
    }
}

/// The items of a graph, and how they are linked.
pub(super) struct Items {
    pub(super) vars: Vec<VarId>,
    /// The bounds and the size that each variable was planned with.
    domains: Vec<((i64, i64), u64)>,
    /// Their items begin at the first whole word after the variables.
    constraints: Vec<u32>,
    var_words: usize,
    of_var: Numbering,
    of_constraint: Numbering,
    /// By item: where its links begin. A link is a word's place, and some of its bits.
    starts: Vec<u32>,
    links: Vec<(u32, u64)>,
    /// By word: the constraints that may stay unentailed with no variable free, and those that
    /// have a residue.
    lingering: Vec<u64>,
    keyed: Vec<u64>,
}

impl Items {
    /// `places` has the item of each of the graph's variables.
    pub(super) fn new(engine: &Engine, graph: &ConstraintGraph, places: &[u32]) -> Self {
        let (store, problem) = (&engine.store, &engine.problem);
        let mut vars = graph.vars.clone();
        graph.vars.iter().zip(places).for_each(|(&var, &place)| vars[place as usize] = var);
        let is_clause = |id: u32| matches!(problem.constraints[id as usize], Flat::Clause(_));
        let is_absorbed = |id: u32| problem.filters[id as usize].is_absorbed();
        let (mut linked, mut listed) = (vec![Vec::new(); vars.len()], Vec::new());
        for (&id, scope) in graph.constraints.iter().zip(&graph.scopes) {
            let scope: SmallVec<[u32; 4]> = scope.iter().map(|&own| places[own as usize]).collect();
            match scope[..] {
                // It has no more to say once a variable is fixed, so it needs no item.
                [a, b]
                    if is_clause(id)
                        || is_absorbed(id)
                            && scope.iter().all(|&own| store.is_small(vars[own as usize]))
                            && matches!(engine.form(id), Form::Binary(_)) =>
                {
                    linked[a as usize].push(b);
                    linked[b as usize].push(a);
                }
                _ => listed.push((id, scope)),
            }
        }
        listed.sort_by_cached_key(|(_, scope)| scope.iter().copied().max());
        let var_words = vars.len().div_ceil(64);
        linked.resize(64 * var_words, Vec::new());
        let mut lingering = vec![0; var_words + listed.len().div_ceil(64)];
        let mut keyed = lingering.clone();
        for (id, scope) in &listed {
            let item = linked.len();
            scope.iter().for_each(|&var| linked[var as usize].push(item as u32));
            linked.push(scope.to_vec());
            lingering[item / 64] |= u64::from(!is_clause(*id)) << (item % 64);
            keyed[item / 64] |= u64::from(!is_clause(*id) && !is_absorbed(*id)) << (item % 64);
        }
        let (mut starts, mut links) = (vec![0], Vec::new());
        for mut others in linked {
            others.sort_unstable();
            for word in others.chunk_by(|a, b| a / 64 == b / 64) {
                links.push((word[0] / 64, word.iter().fold(0, |bits, own| bits | 1 << (own % 64))));
            }
            starts.push(links.len() as u32);
        }
        let constraints: Vec<_> = listed.into_iter().map(|own| own.0).collect();
        Self {
            domains: vars.iter().map(|&var| (store.bounds(var), store.size(var))).collect(),
            of_var: Numbering::new(vars.iter().map(|var| var.0), 0),
            of_constraint: Numbering::new(constraints.iter().copied(), 64 * var_words),
            vars,
            constraints,
            var_words,
            starts,
            links,
            lingering,
            keyed,
        }
    }

    #[inline]
    fn links(&self, item: usize) -> &[(u32, u64)] {
        &self.links[self.starts[item] as usize..self.starts[item + 1] as usize]
    }

    pub(super) fn item_of(&self, var: VarId) -> Option<usize> {
        self.of_var.item(var.0)
    }

    /// How many variables a subproblem has.
    pub(super) fn count_vars(&self, runs: &[Run]) -> usize {
        let own = runs.iter().take_while(|run| (run.first as usize) < self.var_words);
        own.map(|run| (run.len * run.live.count_ones()) as usize).sum()
    }

    /// Subproblems with the same key have the same solutions.
    pub(super) fn write_key(&self, engine: &Engine, runs: &[Run], key: &mut Key) {
        let mut end = runs[0].first;
        key.number(runs.len() as u64);
        for run in runs {
            key.number(u64::from(run.first - end) * 2 + u64::from(run.len > 1));
            if run.len > 1 {
                key.number(run.len.into());
            }
            end = run.first + run.len;
            let (shift, span) = (run.live.trailing_zeros(), 64 - run.live.leading_zeros());
            key.bits(u64::from(shift << 6 | (span - shift - 1)), 12);
            key.bits(run.live >> shift, span - shift);
            key.flag(run.marked != 0);
            if run.marked != 0 {
                key.bits(run.marked >> shift, span - shift);
                let marked = run.words().flat_map(|word| items_of(word, run.marked));
                marked.for_each(|item| self.write_item(engine, item, key));
            }
        }
    }

    fn write_item(&self, engine: &Engine, item: usize, key: &mut Key) {
        let (store, problem) = (&engine.store, &engine.problem);
        let Some(&var) = self.vars.get(item) else {
            let id = self.constraints[item - 64 * self.var_words] as usize;
            return problem.filters[id].residue(store, &problem.scopes[id], key);
        };
        let (min, max) = self.domains[item].0;
        if store.is_small(var) {
            return key.bits(store.bits(var) >> (min - store.base(var)), (max - min + 1) as u32);
        }
        store.for_each_range(var, |lo, hi| {
            key.flag(true);
            key.number(lo.abs_diff(min));
            key.number(hi.abs_diff(lo));
        });
        key.flag(false);
    }
}

/// Finds what is left of a subproblem after a choice.
pub(super) struct Splitter<'i> {
    items: &'i Items,
    separates: bool,
    /// The subproblems in use, as a stack.
    pub(super) runs: Vec<Run>,
    /// The variables that the last split found fixed or loose.
    pub(super) settled: Vec<VarId>,
    /// How many words and links it has looked at.
    pub(super) visits: u64,
    /// By word. All but `marked` are clear between splits. Every component has a seed: an item
    /// that was linked to one that has gone.
    live: Vec<u64>,
    marked: Vec<u64>,
    seeds: Vec<u64>,
    found: Vec<u64>,
    /// The words of the subproblem in hand, and those of the component in hand.
    words: Vec<u32>,
    found_words: Vec<u32>,
    queue: Vec<u32>,
}

impl<'i> Splitter<'i> {
    /// Unless it `separates`, all but the loose variables stay together.
    pub(super) fn new(items: &'i Items, separates: bool) -> Self {
        let [live, marked, seeds, found] = [(); 4].map(|()| vec![0; items.keyed.len()]);
        let (runs, settled, words, found_words, queue) = Default::default();
        let visits = 0;
        Self {
            items,
            separates,
            runs,
            settled,
            visits,
            live,
            marked,
            seeds,
            found,
            words,
            found_words,
            queue,
        }
    }

    /// Adds the components of the whole graph in the engine's state to `components`.
    pub(super) fn split_all(&mut self, store: &Store, components: &mut Vec<Range<usize>>) {
        let Items { vars, constraints, var_words, .. } = self.items;
        let constraints = (64 * var_words..).zip(constraints);
        self.runs.clear();
        self.settled.clear();
        self.marked.fill(0);
        self.words = (0..self.live.len() as u32).collect();
        let active = constraints.filter(|(_, id)| !store.is_entailed(**id)).map(|own| own.0);
        (0..vars.len()).chain(active).for_each(|item| self.live[item / 64] |= 1 << (item % 64));
        self.seeds.copy_from_slice(&self.live);
        for (item, &var) in vars.iter().enumerate() {
            if (store.bounds(var), store.size(var)) != self.items.domains[item] {
                self.note_change(store, item);
            }
        }
        self.visits += self.items.links.len() as u64;
        self.gather(components);
    }

    /// Adds the components that the store's last level has left of `parent` to `components`.
    pub(super) fn split(
        &mut self,
        store: &Store,
        parent: Range<usize>,
        components: &mut Vec<Range<usize>>,
    ) {
        let items = self.items;
        self.load(parent);
        self.settled.clear();
        for &id in store.entailed_lately() {
            if let Some(item) = items.of_constraint.item(id).filter(|&item| self.is_live(item)) {
                self.take(item);
            }
        }
        for var in store.changed_from(store.depth()) {
            if let Some(item) = items.item_of(var).filter(|&item| self.is_live(item)) {
                self.note_change(store, item);
            }
        }
        self.gather(components);
    }

    /// Of the variables while `goes_on`, that with the highest score for its number of live links.
    pub(super) fn best(
        &mut self,
        runs: Range<usize>,
        goes_on: impl Fn(usize) -> bool,
        score: impl Fn(usize, u32) -> f64,
    ) -> usize {
        self.load(runs.clone());
        let mut best = (f64::NEG_INFINITY, first_item(&self.runs[runs.clone()]));
        let vars = live_items(&self.runs[runs]).take_while(|&item| item < self.items.vars.len());
        for item in vars.take_while(|&item| goes_on(item)) {
            let links = self.items.links(item);
            let live =
                links.iter().map(|&(word, bits)| (bits & self.live[word as usize]).count_ones());
            let own = score(item, live.sum());
            self.visits += links.len() as u64;
            if own > best.0 {
                best = (own, item);
            }
        }
        self.words.iter().for_each(|&word| self.live[word as usize] = 0);
        best.1
    }

    fn load(&mut self, runs: Range<usize>) {
        self.words.clear();
        for run in &self.runs[runs] {
            for word in run.words() {
                (self.live[word], self.marked[word]) = (run.live, run.marked);
                self.words.push(word as u32);
            }
        }
        self.visits += self.words.len() as u64;
    }

    #[inline]
    fn is_live(&self, item: usize) -> bool {
        self.live[item / 64] >> (item % 64) & 1 == 1
    }

    #[inline]
    fn is_linked(&self, item: usize) -> bool {
        self.items.links(item).iter().any(|&(word, bits)| self.live[word as usize] & bits != 0)
    }

    /// Takes an item out, and makes seeds of those that it was linked to.
    #[inline]
    fn take(&mut self, item: usize) {
        self.live[item / 64] &= !(1 << (item % 64));
        let links = self.items.links(item);
        for &(word, bits) in links {
            self.seeds[word as usize] |= bits & self.live[word as usize];
        }
        self.visits += links.len() as u64;
    }

    #[inline]
    fn note_change(&mut self, store: &Store, item: usize) {
        let items = self.items;
        if !store.is_fixed(items.vars[item]) {
            return self.marked[item / 64] |= 1 << (item % 64);
        }
        self.settled.push(items.vars[item]);
        self.take(item);
        for &(word, bits) in items.links(item) {
            let word = word as usize;
            self.marked[word] |= bits & items.keyed[word];
            for constraint in items_of(word, bits & items.lingering[word] & self.live[word]) {
                if !self.is_linked(constraint) {
                    self.live[word] &= !(1 << (constraint % 64));
                }
            }
        }
    }

    /// Divides the live items, and leaves none.
    fn gather(&mut self, components: &mut Vec<Range<usize>>) {
        let (words, mut seeds) = (std::mem::take(&mut self.words), 0);
        for word in words.iter().map(|&word| word as usize) {
            if word < self.items.var_words {
                for item in items_of(word, self.seeds[word] & self.live[word]) {
                    if !self.is_linked(item) {
                        self.live[word] &= !(1 << (item % 64));
                        self.settled.push(self.items.vars[item]);
                    }
                }
            }
            self.seeds[word] &= self.live[word];
            seeds += self.seeds[word].count_ones();
        }
        // The last seeds tend to lie in small components, so the largest need not be explored.
        let (vars, constraints) =
            words.split_at(words.partition_point(|&word| (word as usize) < self.items.var_words));
        for word in vars.iter().rev().chain(constraints).map(|&word| word as usize) {
            while self.separates && seeds > 1 && self.seeds[word] & self.live[word] != 0 {
                let seed = word * 64 + (self.seeds[word] & self.live[word]).ilog2() as usize;
                seeds -= self.explore(seed, seeds);
                if seeds > 0 {
                    let mut own = std::mem::take(&mut self.found_words);
                    own.sort_unstable();
                    self.emit(&own, components);
                    self.found_words = own;
                }
            }
        }
        // The last seed's component is all the rest.
        for word in words.iter().map(|&word| word as usize) {
            self.found[word] |= std::mem::take(&mut self.live[word]);
            self.seeds[word] = 0;
        }
        self.emit(&words, components);
        self.words = words;
    }

    /// Moves the component of `seed` from the live items to the found ones, by breadth-first search.
    /// It stops if it has met all the `seeds` that are left, and gives how many it met.
    fn explore(&mut self, seed: usize, seeds: u32) -> u32 {
        let Self { items, live, found, found_words, queue, .. } = self;
        let (mut links, mut next, mut met) = (&[(seed as u32 / 64, 1 << (seed % 64))][..], 0, 0);
        found_words.clear();
        queue.clear();
        loop {
            self.visits += 1 + links.len() as u64;
            for &(word, bits) in links {
                let at = word as usize;
                let new = bits & live[at];
                if new != 0 {
                    if found[at] == 0 {
                        found_words.push(word);
                    }
                    (live[at], found[at]) = (live[at] ^ new, found[at] | new);
                    items_of(at, new).for_each(|item| {
                        met += (self.seeds[at] >> (item % 64) & 1) as u32;
                        queue.push(item as u32);
                    });
                }
            }
            if met == seeds || next == queue.len() {
                return met;
            }
            (links, next) = (items.links(queue[next] as usize), next + 1);
        }
    }

    /// Makes a subproblem of the found items, which lie in these ascending words.
    fn emit(&mut self, words: &[u32], components: &mut Vec<Range<usize>>) {
        let start = self.runs.len();
        for &word in words {
            let live = std::mem::take(&mut self.found[word as usize]);
            let marked = self.marked[word as usize] & live;
            match self.runs[start..].last_mut() {
                _ if live == 0 => {}
                Some(last)
                    if (last.first + last.len, last.live, last.marked) == (word, live, marked)
                        && word as usize != self.items.var_words =>
                {
                    last.len += 1;
                }
                _ => self.runs.push(Run { first: word, len: 1, live, marked }),
            }
        }
        if self.runs.get(start).is_some_and(|run| (run.first as usize) < self.items.var_words) {
            components.push(start..self.runs.len());
        }
    }
}
