use super::*;
use crate::constraints;
use crate::*;

fn solutions_of(domains: &[Domain], post: impl FnOnce(&[Var]) -> Constraint) -> Vec<Vec<i64>> {
    let mut model = Model::new();
    let vars: Vec<_> = (0..).zip(domains).map(|(i, d)| model.var(&format!("X{i}"), d)).collect();
    model.post(post(&vars));
    brute_force(&model)
}

fn count(vars: usize, domain: impl Into<Domain>, post: impl FnOnce(&[Var]) -> Constraint) -> usize {
    solutions_of(&vec![domain.into(); vars], post).len()
}

#[test]
fn brute_force_gives_the_textbook_counts() {
    assert_eq!(count(0, 0..=1, |_| true.into()), 1);
    assert_eq!(count(0, 0..=1, |_| false.into()), 0);
    assert_eq!(count(2, Domain::empty(), |_| true.into()), 0);
    assert_eq!(count(4, 1..=4, |xs| all_different(xs)), 24);
    assert_eq!([0, 1, 2, 5].map(|n| count(n, 0..=5, |xs| circuit(xs))), [1, 1, 1, 24]);
    assert_eq!(count(4, 0..=1, |xs| lex_chain([&xs[..2], &xs[2..]])), 10);
    assert_eq!(count(3, 1..=5, |xs| chain(xs, Relation::Lt)), 10);
    assert_eq!(count(4, 0..=3, |xs| global_cardinality(xs, [(1, 1), (2, 3)])), 4);
    assert_eq!(count(3, 0..=2, |xs| element(xs[0], [xs[1], xs[2]], 2)), 6);
    assert_eq!(count(3, 0..=3, |xs| serialized(xs, [1, 1, 2])), 12);
    assert_eq!(count(2, 0..=2, |xs| serialized(xs, [0, 2])), 7);
    assert_eq!(count(3, 0..=1, |xs| cumulative(xs.iter().map(|x| Task::new(x, 1, 1)), 2)), 6);
    assert_eq!(count(1, -1..=1, |xs| cumulative([Task::new(0, xs[0], 0)], 0)), 1);
    let ends_in_one = Automaton::new().source(0).sink(1).arc(0, 0, 0).arc(0, 1, 0).arc(0, 1, 1);
    assert_eq!(count(4, 0..=1, |xs| automaton(xs, &ends_in_one)), 8);
}

#[test]
fn brute_force_is_exact_and_treats_undefined_terms_as_false() {
    assert_eq!(count(1, [i64::MAX], |x| (x[0].pow(5) + 1).modulo(x[0]).eq(1)), 1);
    assert_eq!(count(1, [i64::MIN], |x| x[0].abs().is_in(0..)), 1);
    assert_eq!(count(1, -1..=1, |x| (1 / x[0]).ne(5)), 2);
    assert_eq!(count(1, -1..=1, |x| !(1 / x[0]).eq(5)), 3);
    assert_eq!(count(1, -2..=2, |x| x[0].pow(-1).ge(-1)), 2);
    assert_eq!(count(1, [0], |x| x[0].pow(0).eq(1)), 1);
    assert_eq!(count(1, [-7], |x| (x[0] / 2).eq(-3) & (x[0] % 2).eq(-1)), 1);
    assert_eq!(count(1, [-7], |x| x[0].div_floor(2).eq(-4) & x[0].modulo(2).eq(1)), 1);
    assert_eq!(count(1, -2..=2, |x| x[0].is_true() | true), 2);
}

#[test]
fn brute_force_projects_on_the_counted_variables() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 4, 0..=2);
    model.post(xs[0].lt(xs[1]) & xs[2].gt(xs[3]) & xs[1].ge(xs[2]));
    model.label([xs[2], xs[1]]);
    assert_eq!(brute_force(&model), [[1, 1], [1, 2], [2, 2]]);
}

/// `x < y`, with the gap that it prunes by and the gap from which it claims entailment.
struct Below(Var, Var, i64, i64);

impl Propagator for Below {
    fn scope(&self) -> Vec<Var> {
        vec![self.0, self.1]
    }
    fn propagate(&self, domains: &mut Domains<'_>) -> Result<Status, Failed> {
        domains.set_max(self.0, domains.max(self.1) - self.2)?;
        let settled = domains.max(self.0) + self.3 <= domains.min(self.1);
        Ok(if settled { Status::Entailed } else { Status::Active })
    }
    fn check(&self, values: &[i64]) -> bool {
        values[0] < values[1]
    }
    fn goal(&self, names: &[&str]) -> String {
        format!("below({})", names.join(", "))
    }
}

#[test]
fn a_faulty_propagator_is_reported_with_its_case() {
    let check = |domain: Domain, pruned, entailed| {
        check_propagator([&domain, &domain], |xs| Below(xs[0], xs[1], pruned, entailed))
            .map_err(|fault| fault.to_string())
    };
    assert_eq!(check((0..=2).into(), 1, 1), Ok(()));
    assert_eq!(check((0..=20).into(), 0, 1), Ok(()));
    assert_eq!(
        check((0..=2).into(), 2, 1).unwrap_err(),
        "a solution was lost: X1 = 1, X2 = 2\n  before: X1 in 0..2, X2 in 0..2\n  \
         after:  X1 in 0, X2 in 0..2"
    );
    assert!(check((0..=2).into(), 0, 0).unwrap_err().starts_with("entailment was claimed"));
    assert!(check(Domain::all(), 1, 1).unwrap_err().contains("assignments"));
    assert!(check(Domain::empty(), 1, 1).unwrap_err().contains("empty"));
}

#[test]
fn forward_checking_keeps_the_contract() {
    check_flats(60, |sketch| {
        constraints::closure(
            sketch.views(3, -1, 2),
            std::sync::Arc::new(|values| values[0] <= values[1] || values[2] == 0),
        )
    });
}

#[test]
fn a_constraint_is_checked_against_its_meaning_and_through_the_engine() {
    let below = |values: &[i64]| values[0] < values[1];
    let fault = |post: fn(&[Var]) -> Constraint| {
        check_constraint([0..=2, 0..=2], post, below).err().map(|fault| fault.to_string())
    };
    assert_eq!(fault(|xs| xs[0].lt(xs[1])), None);
    assert_eq!(fault(|xs| tuples_in([xs], [[0, 1], [0, 2], [1, 2], [5, 6]])), None);
    assert_eq!(fault(|xs| custom(Below(xs[0], xs[1], 1, 1))), None);
    assert_eq!(fault(|xs| xs[0].le(xs[1])).unwrap(), "the constraint accepts X1 = 0, X2 = 0");
    assert_eq!(fault(|xs| (xs[0] + 1).eq(xs[1])).unwrap(), "the constraint rejects X1 = 0, X2 = 2");
    assert!(fault(|xs| custom(Below(xs[0], xs[1], 2, 1))).unwrap().contains("was lost"));
    assert!(fault(|xs| custom(Below(xs[0], xs[1], 0, 0))).unwrap().contains("non-solution"));
    assert!(fault(|xs| !all_different(xs)).unwrap().contains("refused"));
}
