//! Random circuits and clauses, with projection and weights, against their truth tables.

use crate::base::Stop;
use crate::compile::{Purpose, compile};
use crate::engine::Role;
use crate::{Constraint, Fraction, Method, Model, Solver, Var, any};
use fastrand::Rng;

/// A variable's place, and its truth.
type Literal = (usize, bool);

struct Case {
    model: Model,
    counted: Vec<(usize, Var)>,
    /// The solutions as bits, with the uncounted ones clear, and their weights.
    rows: Vec<(u32, Fraction)>,
}

/// Clauses that say that `output` is a random function of some earlier variables.
fn gate(rng: &mut Rng, output: usize) -> Vec<Vec<Literal>> {
    let inputs: Vec<_> = (0..rng.usize(1..4)).map(|_| (rng.usize(..output), rng.bool())).collect();
    let sign = rng.bool();
    if rng.bool() {
        let implications = inputs.iter().map(|&(var, truth)| vec![(var, !truth), (output, sign)]);
        return implications.chain([[&inputs[..], &[(output, !sign)]].concat()]).collect();
    }
    let row = |row: u32| {
        let cells = inputs.iter().zip(0..).map(|(input, bit)| (input.0, row >> bit & 1 == 1));
        cells.chain([(output, rng.bool())]).collect()
    };
    (0..1 << inputs.len()).map(row).collect()
}

fn case(seed: u64) -> Case {
    let (rng, mut model) = (&mut Rng::with_seed(seed), Model::new());
    let len = rng.usize(5..14);
    let (xs, mut clauses) = (model.vars("Xs", len, 0..=1), Vec::new());
    for output in rng.usize(2..=len)..len {
        clauses.extend(gate(rng, output));
    }
    for _ in 0..rng.usize(..if clauses.len() < 9 { 4 * len } else { len }) {
        clauses.push((0..rng.usize(2..5)).map(|_| (rng.usize(..len), rng.bool())).collect());
    }
    let mut rows: Vec<u32> = (0..1 << len).collect();
    for clause in clauses {
        rows.retain(|row| clause.iter().any(|&(var, truth)| (row >> var & 1 == 1) == truth));
        let literal = |(var, truth): Literal| if truth { xs[var].into() } else { !xs[var] };
        model.post(any(clause.into_iter().map::<Constraint, _>(literal)));
    }
    if seed.is_multiple_of(5) {
        model.post((xs[0] + xs[2] + xs[len - 1]).le(2 * xs[1] + 1));
        let bit = |row: &u32, var: usize| row >> var & 1;
        rows.retain(|row| bit(row, 0) + bit(row, 2) + bit(row, len - 1) <= 2 * bit(row, 1) + 1);
    }
    let shown = [u32::MAX, rng.u32(..), (1 << rng.usize(..len)) - 1][seed as usize % 3];
    let counted: Vec<_> = xs.into_iter().enumerate().filter(|x| shown >> x.0 & 1 == 1).collect();
    model.label(counted.iter().map(|own| own.1));
    let rows: std::collections::BTreeSet<_> = rows.into_iter().map(|row| row & shown).collect();
    let mut rows: Vec<_> = rows.into_iter().map(|row| (row, Fraction::ONE)).collect();
    for &(place, var) in counted.iter().filter(|_| seed.is_multiple_of(2)) {
        if rng.u8(..3) == 0 {
            let weights = [Fraction::new(rng.u32(1..5), 3), rng.u32(0..9).into()];
            rows.iter_mut().for_each(|row| row.1 *= &weights[(row.0 >> place & 1) as usize]);
            model.weight([var], [[0], [1]].into_iter().zip(weights));
        }
    }
    Case { model, counted, rows }
}

impl Case {
    fn total(&self, test: impl Fn(u32) -> bool) -> Fraction {
        self.rows.iter().filter(|row| test(row.0)).map(|row| row.1.clone()).sum()
    }

    fn check(&self, solver: &Solver, seed: u64) {
        assert_eq!(solver.weighted_count().unwrap(), self.total(|_| true), "seed {seed}");
        let marginals = solver.weighted_marginals(self.counted.iter().map(|own| own.1)).unwrap();
        for &(place, var) in &self.counted {
            let expected = self.total(|row| row >> place & 1 == 1);
            assert_eq!(marginals.of(var, 1), expected, "seed {seed}");
            if place + 1 == self.counted.len() {
                let assumed = solver.assuming([var]).weighted_count().unwrap();
                assert_eq!(assumed, expected, "seed {seed}");
            }
        }
        if self.model.factors.is_empty() {
            let capped = solver.count_up_to(1_u32 << 20).unwrap();
            assert_eq!(capped, self.rows.len(), "seed {seed}");
        }
        for sample in solver.samples().unwrap().take(3).map(Result::unwrap) {
            let bits = self.counted.iter().map(|&(place, var)| (sample[var] as u32) << place).sum();
            assert!(!self.total(|row| row == bits).is_zero(), "seed {seed}");
        }
    }
}

#[test]
fn every_question_has_the_answer_of_the_truth_table() {
    for seed in 0..std::env::var("TALLYFD_SEEDS").map_or(600, |text| text.parse().unwrap()) {
        let case = case(seed);
        case.check(&case.model.solver().threads(1), seed);
        let mut cached = case.model.solver().threads(1 + seed as usize % 2).only(Method::Cache);
        cached.settings.costs.overhead = [1.0, 1e-3, 1e-6][seed as usize / 3 % 3];
        case.check(&cached, seed);
    }
}

/// The clauses of a chain of gates, each the conjunction of the last and a new input.
fn chain(len: usize) -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let (inputs, gates) = (model.vars("Ins", len, 0..=1), model.vars("Gs", len, 0..=1));
    for at in 0..len {
        let (before, input, gate) =
            (if at == 0 { inputs[1] } else { gates[at - 1] }, inputs[at], gates[at]);
        model.post_all([!gate | before, !gate | input, gate | !before | !input]);
    }
    (model, inputs)
}

#[test]
fn gates_that_nothing_needs_are_dropped_from_a_total_alone() {
    let (model, _) = chain(40);
    let constraints =
        |purpose| compile(&model, purpose, &Stop::default()).unwrap().constraints.len();
    assert_eq!((constraints(Purpose::TOTAL), constraints(Purpose::COUNT) > 100), (0, true));
    assert_eq!(model.count().unwrap(), 1_u64 << 40);
}

#[test]
fn uncounted_gates_are_no_witnesses() {
    let (mut model, inputs) = chain(40);
    model.label(inputs);
    let problem = compile(&model, Purpose::SAMPLE, &Stop::default()).unwrap();
    assert!(!problem.roles.contains(&Role::Witness));
}

#[test]
fn a_counted_output_goes_with_the_uncounted_gates_that_define_it() {
    let (mut model, inputs) = chain(40);
    let output = model.variables().last().unwrap();
    model.label(inputs.into_iter().chain([output]));
    assert_eq!(compile(&model, Purpose::TOTAL, &Stop::default()).unwrap().constraints.len(), 0);
    assert_eq!(model.count().unwrap(), 1_u64 << 40);
}
