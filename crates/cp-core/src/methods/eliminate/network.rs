//! A component as a product of factors, each a list of rows with their values.

use super::chain::Chain;
use super::patterns;
use crate::algebra::{Algebra, Cells, Goal, Question, Shape, Value};
use crate::base::costs::{CHAIN_LINK_NANOS, ELIMINATION_BID_NANOS, FACTOR_NANOS, FACTOR_ROW_NANOS};
use crate::base::{all_choices, pairs};
use crate::engine::{Engine, Form, Reading};
use crate::methods::bid::Refusal;
use crate::store::{VarId, View};
use crate::structure::graph::ConstraintGraph;
use crate::structure::spare::Spare;
use smallvec::SmallVec;

/// A constraint with no more assignments is tabulated, whatever its form.
const FEW_ASSIGNMENTS: f64 = 256.0;
/// The most assignments of any other that is, and the most values of a variable.
const MOST_ASSIGNMENTS: f64 = (1 << 20) as f64;
/// The most rows that are tried in all.
const MOST_ROWS: f64 = 3e7;
/// An all-different on more free variables makes a table that no index can number.
const MOST_DIFFERENT: usize = 20;
const LISTED_VALUES: usize = 16;
pub(super) const MOST_SCORE: u64 = 1 << 20;
pub(super) const TOO_WIDE: &str = "its tables would be too wide";
pub(super) const TOO_MANY_SCORES: &str = "its scores span more than a million values";
const TOO_LARGE: &str = "its constraints are too large to tabulate";

pub(super) type Scope = SmallVec<[u32; 4]>;

/// A variable, or the state of a chain between two of its items.
pub(super) struct Vertex {
    pub(super) var: Option<VarId>,
    /// Ascending. A *digit* is a place in them.
    pub(super) values: Vec<i64>,
    pub(super) is_witness: bool,
}

pub(super) struct Factor {
    pub(super) scope: Scope,
    /// Each row's digit for each vertex. The rows are distinct, and any other is zero.
    pub(super) digits: Vec<u32>,
    pub(super) cells: Cells,
    /// Whether it holds the marks of a variable whose marginals are wanted.
    pub(super) is_wanted: bool,
}

impl Factor {
    pub(super) fn rows(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.cells.len()).map(|row| &self.digits[row * self.scope.len()..][..self.scope.len()])
    }
}

pub(super) struct Network {
    pub(super) vertices: Vec<Vertex>,
    /// The first is the constant one.
    pub(super) factors: Vec<Factor>,
    /// The smallest shape of the question's algebra.
    pub(super) base: Shape,
    /// What the variables that need no vertex multiply the total by.
    pub(super) constant: Value,
    /// How many interchangeable values the vertices have, if they list only a few. Only patterns serve then.
    pub(super) unlisted: Option<usize>,
}

impl Network {
    /// About how many nanoseconds it takes to read a graph, and to find a first order.
    pub(super) fn price(engine: &Engine, graph: &ConstraintGraph) -> f64 {
        let size = |&member: &u32| engine.store.size(graph.vars[member as usize]) as f64;
        let price = |scope: &Scope| {
            let is_small = is_tabulated(scope.iter().map(size));
            scope.len() as f64 * if is_small { ELIMINATION_BID_NANOS } else { CHAIN_LINK_NANOS }
        };
        graph.len() as f64 * ELIMINATION_BID_NANOS + graph.scopes.iter().map(price).sum::<f64>()
    }

    /// The graph's variables must be free. It is deferred once it has taken `allowance`.
    pub(super) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        question: &Question,
        allowance: f64,
    ) -> Result<Self, Refusal> {
        // Every constraint is then on pairs, so a few values show every pattern.
        let is_all = |spare: &Spare| {
            question.goal == Goal::Total
                && u32::try_from(spare.len).is_ok()
                && graph.vars.iter().all(|&var| engine.store.size(var) == spare.len)
                && graph.incident.iter().all(|own| !own.is_empty())
        };
        if let Some(spare) = Spare::new(engine, graph, question).filter(is_all) {
            let few = Self::new(&spare.keeping(engine, LISTED_VALUES), graph, question, allowance)?;
            let listed = few.vertices.iter().filter(|vertex| vertex.var.is_some()).count();
            let is_same = listed == graph.len() && listed == few.vertices.len();
            if is_same && patterns::interchangeable_values(&few).is_some() {
                return Ok(Self { unlisted: Some(spare.len as usize), ..few });
            }
        }
        let base = Shape::new(&question.valuation);
        let network = Self {
            vertices: Vec::new(),
            factors: Vec::new(),
            base,
            constant: Value::ONE,
            unlisted: None,
        };
        let (vertices, is_summed) = (vec![None; graph.len()], vec![false; graph.len()]);
        let mut reader =
            Reader { engine, graph, question, network, vertices, is_summed, rows: 0.0, allowance };
        reader.add_ones(Scope::new(), Vec::new(), 1);
        for (&constraint, members) in graph.constraints.iter().zip(&graph.scopes) {
            reader.read_constraint(constraint, members)?;
        }
        let mut loose = Vec::new();
        for (member, &var) in graph.vars.iter().enumerate() {
            if reader.vertices[member].is_none() && !question.wants(var) {
                if !reader.is_summed[member] {
                    loose.push(question.valuation.factor(engine, var));
                }
            } else if question.wants(var) || question.valuation.is_marked(var) {
                reader.read_marks(var)?;
            }
        }
        reader.network.constant = Value::product_of(loose, &engine.store.stop);
        Ok(reader.network)
    }

    pub(super) fn size(&self, vertex: u32) -> usize {
        self.vertices[vertex as usize].values.len()
    }
}

/// Whether a constraint on variables of these sizes is tabulated, whatever its form.
fn is_tabulated(sizes: impl ExactSizeIterator<Item = f64>) -> bool {
    sizes.len() <= 2 || sizes.product::<f64>() <= FEW_ASSIGNMENTS
}

struct Reader<'a> {
    engine: &'a Engine,
    graph: &'a ConstraintGraph,
    question: &'a Question,
    network: Network,
    /// For each of the graph's variables: its vertex, and whether a table has summed it out.
    vertices: Vec<Option<u32>>,
    is_summed: Vec<bool>,
    /// How many have been tried.
    rows: f64,
    allowance: f64,
}

impl Reader<'_> {
    /// To be asked before so many rows are tried.
    fn afford(&mut self, rows: f64) -> Result<(), Refusal> {
        self.rows += rows;
        let factors = self.network.factors.len() as f64;
        let price = self.rows * FACTOR_ROW_NANOS + factors * FACTOR_NANOS;
        if self.rows > MOST_ROWS || self.engine.store.stop.poll() {
            return Err(TOO_LARGE.into());
        }
        if price > self.allowance { Err(Refusal::Deferred { price, rival: 0.0 }) } else { Ok(()) }
    }

    /// The vertex of one of the graph's variables.
    fn vertex(&mut self, var: VarId) -> Result<u32, Refusal> {
        let member = self.graph.number(var).ok_or("a constraint reaches outside")? as usize;
        if let Some(vertex) = self.vertices[member] {
            return Ok(vertex);
        }
        let size = self.engine.store.size(var) as f64;
        if size > MOST_ASSIGNMENTS {
            return Err("the domains are too wide to go through".into());
        }
        self.afford(size)?;
        let values = self.engine.store.values(var).collect();
        let vertex = self.add_vertex(Some(var), values, self.engine.problem.is_witness(var));
        Ok(*self.vertices[member].insert(vertex))
    }

    fn add_vertex(&mut self, var: Option<VarId>, values: Vec<i64>, is_witness: bool) -> u32 {
        self.network.vertices.push(Vertex { var, values, is_witness });
        self.network.vertices.len() as u32 - 1
    }

    fn add_ones(&mut self, scope: Scope, digits: Vec<u32>, rows: usize) {
        let cells = Cells::ones(self.network.base, rows);
        self.network.factors.push(Factor { scope, digits, cells, is_wanted: false });
    }

    fn read_marks(&mut self, var: VarId) -> Result<(), Refusal> {
        let (vertex, valuation) = (self.vertex(var)?, &self.question.valuation);
        self.afford_scores(var, self.network.size(vertex))?;
        let values = &self.network.vertices[vertex as usize].values;
        let terms: Vec<_> = values.iter().map(|&value| valuation.term(var, value)).collect();
        self.network.factors.push(Factor {
            scope: Scope::from_slice(&[vertex]),
            digits: (0..terms.len() as u32).collect(),
            cells: Cells::new(self.network.base, &terms),
            is_wanted: self.question.wants(var),
        });
        Ok(())
    }

    /// Each row of polynomials has a cell for every score up to the variable's greatest.
    fn afford_scores(&mut self, var: VarId, rows: usize) -> Result<(), Refusal> {
        let ((min, max), valuation) = (self.engine.store.bounds(var), &self.question.valuation);
        match valuation.score(var, min).max(valuation.score(var, max)) {
            _ if valuation.algebra != Algebra::Polynomial => Ok(()),
            MOST_SCORE.. => Err(TOO_MANY_SCORES.into()),
            score => self.afford(score as f64 * rows as f64),
        }
    }

    fn read_constraint(&mut self, constraint: u32, members: &[u32]) -> Result<(), Refusal> {
        let (flat, store) =
            (&self.engine.problem.constraints[constraint as usize], &self.engine.store);
        let vars: SmallVec<[_; 4]> =
            members.iter().map(|&at| self.graph.vars[at as usize]).collect();
        let is_small = is_tabulated(vars.iter().map(|&var| store.size(var) as f64));
        match flat.form(store) {
            Form::Table(items, rows) => self.read_table(items, rows, &vars),
            Form::Sums(sums) if !is_small => {
                sums.iter().try_for_each(|sum| self.read_machine(&sum.reading()))
            }
            Form::Machines(readings) if !is_small => {
                readings.iter().try_for_each(|reading| self.read_machine(reading))
            }
            Form::AllDifferent(_) if vars.len() > MOST_DIFFERENT => Err(TOO_WIDE.into()),
            Form::AllDifferent(items) if !is_small => self.read_differences(items),
            _ => self.tabulate(&vars, |value| flat.holds(store, value)),
        }
    }

    fn assignments(&self, vars: &[VarId]) -> f64 {
        vars.iter().map(|&var| self.engine.store.size(var) as f64).product()
    }

    /// Adds a factor for a test of these free variables and any fixed ones.
    fn tabulate(
        &mut self,
        vars: &[VarId],
        test: impl Fn(&dyn Fn(VarId) -> i64) -> bool,
    ) -> Result<(), Refusal> {
        if self.assignments(vars) > MOST_ASSIGNMENTS {
            return Err(TOO_LARGE.into());
        }
        self.afford(self.assignments(vars))?;
        let scope: Scope = vars.iter().map(|&var| self.vertex(var)).collect::<Result<_, _>>()?;
        let all = |&vertex: &u32| (0..self.network.size(vertex) as u32).collect();
        let (mut digits, mut rows) = (Vec::new(), 0);
        all_choices(&Vec::from_iter(scope.iter().map(all)), |row| {
            let value = |var| match vars.iter().position(|&own| own == var) {
                Some(at) => self.network.vertices[scope[at] as usize].values[row[at] as usize],
                None => self.engine.store.min(var),
            };
            if test(&value) {
                digits.extend_from_slice(row);
                rows += 1;
            }
            rows % 1024 != 1023 || !self.engine.store.stop.poll()
        });
        self.add_ones(scope, digits, rows);
        Ok(())
    }

    /// Adds a factor for each pair of free items, and for one that has the value of a fixed one.
    fn read_differences(&mut self, items: &[View]) -> Result<(), Refusal> {
        let store = &self.engine.store;
        let (fixed, free): (Vec<View>, Vec<_>) = items.iter().partition(|&&x| store.is_fixed(x));
        for &x in &free {
            if fixed.iter().any(|&other| store.contains(x, store.min(other))) {
                let differs = |value: i64| fixed.iter().all(|&other| store.min(other) != value);
                self.tabulate(&[x.var], |value| differs(x.of(value(x.var))))?;
            }
        }
        for (x, y) in pairs(free.len()).map(|(a, b)| (free[a], free[b])) {
            let vars = &[x.var, y.var][usize::from(x.var == y.var)..];
            self.tabulate(vars, |value| x.of(value(x.var)) != y.of(value(y.var)))?;
        }
        Ok(())
    }

    /// A variable that stands in this table alone, as that of a factor's weights does, is summed out
    /// at once. With the others fixed, a sample then draws it as it would a loose one.
    fn read_table(
        &mut self,
        items: &[View],
        rows: &[Vec<i64>],
        vars: &[VarId],
    ) -> Result<(), Refusal> {
        let Self { engine, graph, question, .. } = *self;
        self.afford(rows.len() as f64 * vars.len() as f64)?;
        let is_private = |var: &&VarId| {
            let incident = graph.number(**var).map(|member| graph.incident[member as usize].len());
            incident == Some(1) && !question.wants(**var)
        };
        let has_witness = vars.iter().any(|&var| engine.problem.is_witness(var));
        let private = vars.iter().filter(is_private).max_by_key(|&&var| engine.store.size(var));
        let private = private.copied().filter(|_| !has_witness);
        let kept = vars.iter().copied().filter(|&var| Some(var) != private);
        let scope: Scope = kept.clone().map(|var| self.vertex(var)).collect::<Result<_, _>>()?;
        let mut listed = live_rows(engine, items, rows, &Vec::from_iter(kept.chain(private)));
        listed.sort_unstable();
        listed.dedup();
        if let Some(var) = private {
            self.afford_scores(var, listed.len())?;
            graph.number(var).into_iter().for_each(|member| self.is_summed[member as usize] = true);
        }
        let (mut digits, mut values) = (Vec::new(), Vec::new());
        for alike in listed.chunk_by(|a, b| a[..scope.len()] == b[..scope.len()]) {
            digits.extend(scope.iter().zip(&alike[0]).map(|(&vertex, value)| {
                self.network.vertices[vertex as usize].values.partition_point(|own| own < value)
                    as u32
            }));
            let term =
                |row: &Row| private.map(|var| question.valuation.term(var, row[scope.len()]));
            let terms: SmallVec<[_; 1]> =
                alike.iter().map(|row| term(row).unwrap_or(Value::ONE)).collect();
            values.push(Value::sum_of(&terms, &engine.store.stop));
        }
        let cells = Cells::new(self.network.base, &values);
        self.network.factors.push(Factor { scope, digits, cells, is_wanted: false });
        Ok(())
    }

    /// Adds a factor for each link of the machine's chain, and a vertex between each two.
    fn read_machine(&mut self, reading: &Reading) -> Result<(), Refusal> {
        let engine = self.engine;
        let Some(chain) = Chain::new(reading, &engine.store, |rows| self.afford(rows))? else {
            self.add_ones(Scope::new(), Vec::new(), 0);
            return Ok(());
        };
        // A state follows from the items before it, so counting it changes nothing.
        let is_witness = chain.links.iter().any(|link| engine.problem.is_witness(link.var));
        let mut before = None;
        for link in chain.links {
            let states = (0..link.states_after as i64).collect();
            let after = (link.states_after > 1).then(|| self.add_vertex(None, states, is_witness));
            let vertices = [before, Some(self.vertex(link.var)?), after];
            let digits = link.arcs.iter().flat_map(|arc| arc.iter().zip(vertices));
            let digits = digits.filter_map(|(&digit, vertex)| vertex.and(Some(digit))).collect();
            self.add_ones(vertices.into_iter().flatten().collect(), digits, link.arcs.len());
            before = after;
        }
        Ok(())
    }
}

type Row = SmallVec<[i64; 4]>;

/// The values of the table's free variables, in each row that the domains allow.
fn live_rows(engine: &Engine, items: &[View], rows: &[Vec<i64>], vars: &[VarId]) -> Vec<Row> {
    let first_column = |var: VarId| items.iter().position(|item| item.var == var).unwrap_or(0);
    let firsts: Vec<_> = items.iter().map(|item| first_column(item.var)).collect();
    let columns: Vec<_> = vars.iter().map(|&var| first_column(var)).collect();
    let value = |row: &[i64], column: usize| items[column].inverse(row[column]);
    let is_live = |row: &&Vec<i64>| {
        items.iter().zip(*row).all(|(&item, &cell)| engine.store.contains(item, cell))
            && firsts.iter().enumerate().all(|(at, &first)| value(row, at) == value(row, first))
    };
    let values = |row: &Vec<i64>| columns.iter().map(|&column| value(row, column)).collect();
    rows.iter().filter(is_live).map(values).collect()
}
