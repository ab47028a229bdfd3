//! From an engine's state to its [`ColouredGraph`].

use super::graph::{CONFLICT, ColouredGraph, Points};
use crate::Relation;
use crate::base::all_choices;
use crate::engine::{Connectivity, Engine, Flat, Form, Guard, Reading, Signature, Subgraph, Sum};
use crate::store::{Store, VarId, View};

/// A constraint with at most this many assignments is described by those that satisfy it, which
/// shows every symmetry that it has.
const MOST_TABULATED: u64 = 1 << 10;
/// The same for a constraint on two variables, where only the clashes are stated.
const MOST_TABULATED_PAIRS: u64 = 1 << 14;
/// The label of an edge that only says "belongs to".
const PART: u64 = 1;

/// What a vertex that is no point stands for. It leads the vertex's colour.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    ExactlyOne,
    /// The labels of its true points add up as its colour says.
    Sum,
    /// All the points of some `Tuple` beside it are true.
    Table,
    Tuple,
    /// The true points are arcs, which form one cycle through the `Node`s beside it. Its colour says
    /// whether loops may stand beside the cycle.
    Circuit,
    /// The chosen `Node`s beside it, and their chosen `Edge`s, have the topology that its colour says.
    Subgraph,
    Edge,
    Node,
    FixedArc,
    /// Each of its true points is labelled with an argument's role and value.
    Call(&'static str),
}

/// Which variables matter in what way, by `VarId`.
pub(crate) struct Focus {
    pub(crate) counted: Vec<bool>,
    /// The counted variables whose points come first, and are mapped among themselves.
    pub(crate) of_interest: Vec<bool>,
    /// The points of a counted variable with at most this many values conflict in pairs. That
    /// costs more edges, but lets a symmetry scatter them over several variables.
    pub(crate) widest_scattered: u64,
}

/// The graph of the engine's state, unless it takes more than `budget` steps to build.
pub(crate) fn encode(engine: &Engine, focus: &Focus, budget: usize) -> Option<ColouredGraph> {
    let Engine { problem, store, .. } = engine;
    let free = || store.variables().filter(|&var| !store.is_fixed(var));
    let active =
        || (0..problem.constraints.len()).filter(|&index| !engine.is_entailed(index as u32));
    let scopes = active().flat_map(|index| problem.scopes[index].iter().copied());
    let least_work = free().chain(scopes).try_fold(0, |work: u64, var| {
        work.checked_add(store.size(var)).filter(|&work| work <= budget as u64)
    })?;
    let mut points = Points { ranges: vec![0..0; store.variable_count()], ..Points::default() };
    let mut colours = Vec::new();
    let class = |var: VarId| {
        2 - u32::from(focus.counted[var.index()]) - u32::from(focus.of_interest[var.index()])
    };
    for colour in 0..3 {
        for var in free().filter(|&var| class(var) == colour) {
            let start = points.pairs.len() as u32;
            points.pairs.extend(store.values(var).map(|value| (var, value)));
            points.ranges[var.index()] = start..points.pairs.len() as u32;
        }
        colours.resize(points.pairs.len(), colour);
        if colour == 0 {
            points.of_interest = points.pairs.len();
        }
    }
    let mut encoder = Encoder {
        store,
        points,
        colours,
        palette: foldhash::HashMap::default(),
        labels: foldhash::HashMap::default(),
        edges: Vec::new(),
        values: store.variables().map(|var| store.min(var)).collect(),
        budget: budget - least_work as usize,
    };
    for var in free() {
        encoder.variable(
            var,
            focus.counted[var.index()] && store.size(var) <= focus.widest_scattered,
        )?;
    }
    for index in active() {
        encoder.constraint(&problem.constraints[index], &problem.scopes[index])?;
    }
    Some(ColouredGraph::new(encoder.points, encoder.colours, &encoder.edges))
}

/// Its methods give `None` once the budget is spent.
struct Encoder<'e> {
    store: &'e Store,
    points: Points,
    colours: Vec<u32>,
    palette: foldhash::HashMap<(Kind, Vec<i128>), u32>,
    labels: foldhash::HashMap<(usize, i128), u64>,
    edges: Vec<(u32, u32, u64)>,
    /// By variable: the value being tried.
    values: Vec<i64>,
    budget: usize,
}

impl Encoder<'_> {
    fn spend(&mut self, work: u64) -> Option<()> {
        self.budget = self.budget.checked_sub(usize::try_from(work).ok()?)?;
        Some(())
    }

    fn vertex(&mut self, kind: Kind, details: &[i128]) -> u32 {
        const POINT_COLOURS: u32 = 3;
        let unused = POINT_COLOURS + self.palette.len() as u32;
        self.colours.push(*self.palette.entry((kind, details.to_vec())).or_insert(unused));
        self.colours.len() as u32 - 1
    }

    fn join(&mut self, a: u32, b: u32, role: usize, value: i128) {
        let unused = PART + 1 + self.labels.len() as u64;
        self.edges.push((a, b, *self.labels.entry((role, value)).or_insert(unused)));
    }

    fn exclude_each_other(&mut self, points: &[u32]) -> Option<()> {
        self.spend((points.len() as u64).pow(2) / 2)?;
        self.edges
            .extend(crate::pairs(points.len()).map(|(a, b)| (points[a], points[b], CONFLICT)));
        Some(())
    }

    fn variable(&mut self, var: VarId, scattered: bool) -> Option<()> {
        if scattered {
            return self.exclude_each_other(&self.points.of(var).collect::<Vec<_>>());
        }
        let vertex = self.vertex(Kind::ExactlyOne, &[]);
        self.edges.extend(self.points.of(var).map(|point| (vertex, point, PART)));
        Some(())
    }

    fn constraint(&mut self, flat: &Flat, scope: &[VarId]) -> Option<()> {
        let store = self.store;
        let free: Vec<_> = scope.iter().copied().filter(|&var| !store.is_fixed(var)).collect();
        let assignments =
            free.iter().fold(1, |product: u64, &var| product.saturating_mul(store.size(var)));
        let work = assignments.saturating_mul(scope.len() as u64);
        // Over literals, a form already shows nearly every symmetry.
        let is_small = assignments <= MOST_TABULATED && free.iter().any(|&var| store.size(var) > 2);
        let free_items = |items: &[View]| items.iter().filter(|&&x| !store.is_fixed(x)).count();
        match flat.form(store) {
            Form::AllDifferent(items) => self.all_different(items),
            Form::Table(items, rows) if free.len() != 2 => self.table(items, rows),
            Form::Table(items, rows) => self.binary_table(items, rows, [free[0], free[1]]),
            Form::Connectivity(Connectivity::Circuit(items)) if free_items(items) == free.len() => {
                self.circuit(items, false)
            }
            Form::Connectivity(Connectivity::Subcircuit(items))
                if free_items(items) == free.len() =>
            {
                self.circuit(items, true)
            }
            Form::Connectivity(Connectivity::Subgraph(graph)) => self.subgraph(graph),
            _ if free.len() == 2 && assignments <= MOST_TABULATED_PAIRS => {
                self.tabulate(flat, &free, work)
            }
            Form::Sums(sums) if !(is_small && sums.iter().any(|sum| sum.guard.is_some())) => {
                sums.iter().try_for_each(|sum| self.sum(sum))
            }
            Form::Machines(readings) if !is_small => {
                readings.iter().try_for_each(|Reading { items, machine }| {
                    self.call(machine.signature(), items, |at| machine.role(at))
                })
            }
            Form::Opaque(items, signature) if assignments > MOST_TABULATED => {
                self.call(signature, &items, |at| at)
            }
            Form::Sums(_) | Form::Machines(_) | Form::Opaque(..) => {
                self.tabulate(flat, &free, work)
            }
            // A colour of its own and a label for each point keep all of them in place.
            Form::Binary(_) | Form::Connectivity(_) => {
                let items: Vec<_> = free.into_iter().map(View::from).collect();
                self.call(Signature::by_address(flat), &items, |at| at)
            }
        }
    }

    /// Arguments with the same role may be exchanged.
    fn call(
        &mut self,
        Signature(name, mut details): Signature,
        items: &[View],
        role: impl Fn(usize) -> usize,
    ) -> Option<()> {
        let arguments: Vec<_> =
            items.iter().enumerate().map(|(at, &item)| (role(at), item)).collect();
        self.spend(
            arguments.iter().map(|argument| self.store.size(argument.1)).sum::<u64>()
                + details.len() as u64,
        )?;
        let mut constants: Vec<_> = arguments
            .iter()
            .filter_map(|&(role, view)| Some([role as i128, self.store.value(view)?.into()]))
            .collect();
        constants.sort_unstable();
        details.extend(constants.iter().flatten().chain(&[constants.len() as i128]));
        let vertex = self.vertex(Kind::Call(name), &details);
        for (role, view) in arguments {
            for point in self.points.of(view.var) {
                self.join(vertex, point, role, view.of(self.points.value(point)).into());
            }
        }
        Some(())
    }

    fn tabulate(&mut self, flat: &Flat, free: &[VarId], work: u64) -> Option<()> {
        self.spend(work / 8)?;
        let table = (free.len() != 2).then(|| self.vertex(Kind::Table, &[]));
        let points: Vec<Vec<u32>> = free.iter().map(|&var| self.points.of(var).collect()).collect();
        let has_room = all_choices(&points, |tuple| {
            for (var, &point) in free.iter().zip(tuple) {
                self.values[var.index()] = self.points.value(point);
            }
            match (table, flat.holds(self.store, &|var| self.values[var.index()])) {
                (Some(table), true) => self.tuple(table, tuple).is_some(),
                (None, false) => self.exclude_each_other(tuple).is_some(),
                _ => true,
            }
        });
        has_room.then_some(())
    }

    fn tuple(&mut self, table: u32, points: &[u32]) -> Option<()> {
        let vertex = self.vertex(Kind::Tuple, &[]);
        self.edges.extend(points.iter().chain([&table]).map(|&other| (vertex, other, PART)));
        self.spend(points.len() as u64 + 2)
    }

    /// The points of each row that is still possible, sorted and without repeats.
    fn rows(&mut self, items: &[View], rows: &[Vec<i64>]) -> Option<Vec<Vec<u32>>> {
        self.spend((rows.len() * items.len() / 4) as u64)?;
        let possible = rows.iter().filter(|row| {
            items.iter().zip(*row).all(|(&item, &value)| self.store.contains(item, value))
        });
        let points_of = |row: &Vec<i64>| {
            let found = items
                .iter()
                .zip(row)
                .filter_map(|(item, &value)| self.points.find(item.var, item.inverse(value)));
            let mut points: Vec<_> = found.collect();
            points.sort_unstable();
            points.dedup();
            points
        };
        let mut tuples: Vec<_> = possible.map(points_of).collect();
        tuples.sort_unstable();
        tuples.dedup();
        Some(tuples)
    }

    fn table(&mut self, items: &[View], rows: &[Vec<i64>]) -> Option<()> {
        let table = self.vertex(Kind::Table, &[]);
        self.rows(items, rows)?.iter().try_for_each(|points| self.tuple(table, points))
    }

    fn binary_table(
        &mut self,
        items: &[View],
        rows: &[Vec<i64>],
        [x, y]: [VarId; 2],
    ) -> Option<()> {
        let allowed = self.rows(items, rows)?;
        self.spend(self.store.size(x).saturating_mul(self.store.size(y)))?;
        for (a, b) in self.points.of(x).flat_map(|a| self.points.of(y).map(move |b| (a, b))) {
            if allowed.binary_search_by(|row| row[..].cmp(&[a.min(b), a.max(b)])).is_err() {
                self.edges.push((a, b, CONFLICT));
            }
        }
        Some(())
    }

    fn all_different(&mut self, items: &[View]) -> Option<()> {
        self.spend(items.iter().map(|&item| self.store.size(item)).sum())?;
        let mut taken: Vec<_> = items.iter().filter_map(|&item| self.store.value(item)).collect();
        taken.sort_unstable();
        let offers = items.iter().flat_map(|item| {
            self.points.of(item.var).map(|point| (item.of(self.points.value(point)), point))
        });
        let mut offers: Vec<_> = offers.collect();
        offers.sort_unstable();
        for rivals in offers.chunk_by(|a, b| a.0 == b.0) {
            let points: Vec<_> = rivals.iter().map(|offer| offer.1).collect();
            if taken.binary_search(&rivals[0].0).is_ok() {
                self.edges.extend(points.iter().map(|&point| (point, point, CONFLICT)));
            }
            self.exclude_each_other(&points)?;
        }
        Some(())
    }

    /// No variable may stand in it twice. It is described both ways round, to show reversal.
    fn circuit(&mut self, successors: &[View], has_loops: bool) -> Option<()> {
        self.all_different(successors)?;
        let mut arcs = Vec::new();
        for (from, &view) in successors.iter().enumerate() {
            if let Some(to) = self.store.value(view) {
                arcs.push((self.vertex(Kind::FixedArc, &[]), from, to));
            }
            arcs.extend(
                self.points
                    .of(view.var)
                    .map(|point| (point, from, view.of(self.points.value(point)))),
            );
        }
        self.spend(4 * arcs.len() as u64)?;
        for [leaves, enters] in [[0, 1], [1, 0]] {
            let circuit = self.vertex(Kind::Circuit, &[has_loops.into()]);
            let nodes: Vec<_> = successors.iter().map(|_| self.vertex(Kind::Node, &[])).collect();
            self.edges.extend(nodes.iter().map(|&node| (circuit, node, PART)));
            for &(arc, from, to) in &arcs {
                self.join(nodes[from], arc, leaves, 0);
                match usize::try_from(to).ok().and_then(|to| nodes.get(to.checked_sub(1)?)) {
                    Some(&node) => self.join(node, arc, enters, 0),
                    None => self.edges.push((arc, arc, CONFLICT)),
                }
            }
        }
        Some(())
    }

    fn subgraph(&mut self, graph: Subgraph) -> Option<()> {
        self.spend(4 * (graph.nodes.len() + graph.edges.len()) as u64)?;
        let whole = self.vertex(Kind::Subgraph, &[graph.topology as i128]);
        let nodes: Vec<_> = graph.nodes.iter().map(|&node| self.choice(Kind::Node, node)).collect();
        self.edges.extend(nodes.iter().map(|&node| (whole, node, PART)));
        for (&literal, ends) in graph.edges.iter().zip(graph.ends) {
            if self.store.value(literal) != Some(0) {
                let edge = self.choice(Kind::Edge, literal);
                let [tail, head] = ends.map(|end| nodes[end as usize]);
                let head_label = if graph.topology.is_directed() { 2 * PART } else { PART };
                self.edges.extend([(edge, tail, PART), (edge, head, head_label)]);
            }
        }
        Some(())
    }

    /// A vertex for what `literal` chooses.
    fn choice(&mut self, kind: Kind, literal: View) -> u32 {
        let vertex = self.vertex(kind, &[self.store.value(literal).unwrap_or(-1).into()]);
        for point in self.points.of(literal.var) {
            self.join(vertex, point, 0, literal.of(self.points.value(point)).into());
        }
        vertex
    }

    /// Each term is measured from its least worth, so that shifting a variable shows no difference.
    /// An equation is described with both signs, so that negating it shows none.
    fn sum(&mut self, sum: &Sum) -> Option<()> {
        let Sum { relation, rhs, guard, .. } = *sum;
        let terms: Vec<_> = sum.terms.iter().map(|term| term.0).collect();
        let worth = |term: usize, value: i64| sum.terms[term].1.of(value);
        let signs: &[i128] = if relation == Relation::Le { &[1] } else { &[1, -1] };
        for &sign in signs {
            self.spend(terms.iter().map(|&term| self.store.size(term)).sum())?;
            let (mut rest, mut excesses) = (rhs.checked_mul(sign)?, Vec::new());
            for (place, &term) in terms.iter().enumerate() {
                let least =
                    self.store.values(term).map(|value| sign * worth(place, value)).min()?;
                rest = rest.checked_sub(least)?;
                for point in self.points.of(term.var) {
                    let excess = (sign * worth(place, term.of(self.points.value(point))))
                        .checked_sub(least)?;
                    if excess != 0 {
                        excesses.push((point, excess));
                    }
                }
            }
            let mode = guard.map_or([-1; 2], |Guard { literal, half }| {
                [half.into(), self.store.value(literal).unwrap_or(-1).into()]
            });
            let vertex = self.vertex(Kind::Sum, &[relation as i128, rest, mode[0], mode[1]]);
            excesses.into_iter().for_each(|(point, excess)| self.join(vertex, point, 0, excess));
            if let Some(Guard { literal, .. }) = guard {
                for point in self.points.of(literal.var) {
                    self.join(vertex, point, 1, literal.of(self.points.value(point)).into());
                }
            }
        }
        Some(())
    }
}
