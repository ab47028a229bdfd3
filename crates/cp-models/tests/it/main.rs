//! Every model, built as a program would build it and checked against brute force.

mod colouring;
mod damaged;
mod files;
mod first_guesses;
mod hamiltonian;
mod knapsack;
mod queens;
mod subset_sum;
mod trees;
mod tsp;
mod typed;

use cp_core::{Model, Solution};
use cp_models::{Error, Instance, Instances, Request, Task, Value, registry};

fn instances(name: &str, task: Task, arguments: &[(&str, &str)]) -> Result<Instances, Error> {
    let mut request = Request::new(task);
    for (argument, value) in arguments {
        request.add(argument, value);
    }
    registry().iter().find(|recipe| recipe.name == name).unwrap().instances(&request)
}

fn instance(name: &str, task: Task, arguments: &[(&str, &str)]) -> Instance {
    instances(name, task, arguments).unwrap().next().unwrap()
}

/// The instance whose `file` argument holds `text`.
fn from_text(name: &str, task: Task, text: &str, arguments: &[(&str, &str)]) -> Instance {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    instance(name, task, &[arguments, &[("file", file.path().to_str().unwrap())]].concat())
}

fn refusal(name: &str, arguments: &[(&str, &str)]) -> String {
    instances(name, Task::Count, arguments).err().expect("it was accepted").to_string()
}

/// Checks the count of the model and of its printed text.
#[track_caller]
fn assert_count(model: &Model, optimal: bool, expected: usize) {
    let text = model.to_string();
    for model in [model, &cp_formats::clpfd::read(&text).unwrap()] {
        let count = model.solver().threads(1).optimal(optimal).count().unwrap();
        assert_eq!(count, expected as u64, "{text}");
    }
}

/// The proven optimum, if there is a solution.
fn optimum(instance: &Instance) -> Option<Solution> {
    let optimum = instance.model().optimize().unwrap();
    assert!(optimum.proven);
    optimum.best
}

/// The integers in the first of the solution's details.
fn listed(instance: &Instance, solution: &Solution) -> Vec<i64> {
    let Value::List(items) = instance.details(solution).swap_remove(0).1 else { panic!("no list") };
    items.iter().map(|item| item.to_string().parse().unwrap()).collect()
}

/// Random edges between vertices from 0, and the same as DIMACS text.
fn random_graph(rng: &mut fastrand::Rng, size: usize) -> (Vec<(usize, usize)>, String) {
    let density = 0.3 + 0.7 * rng.f64();
    let edges: Vec<_> = cp_core::pairs(size).filter(|_| rng.f64() < density).collect();
    let text = dimacs(size, &edges);
    (edges, text)
}

fn dimacs(size: usize, edges: &[(usize, usize)]) -> String {
    let lines: Vec<_> = edges.iter().map(|(a, b)| format!("e {} {}\n", a + 1, b + 1)).collect();
    format!("p edge {size} {}\n{}", edges.len(), lines.concat())
}

/// Every order of `0..size` that starts with 0.
fn round_trips(size: usize) -> Vec<Vec<usize>> {
    (1..size).fold(vec![vec![0]], |orders, next| {
        let spread = |order: Vec<usize>| {
            (1..=next).map(move |at| [&order[..at], &[next], &order[at..]].concat())
        };
        orders.into_iter().flat_map(spread).collect()
    })
}

/// Each step of a round trip, the last one back to the start.
fn legs(order: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    order.iter().copied().zip(order.iter().copied().cycle().skip(1))
}

#[test]
fn an_argument_of_another_model_is_refused() {
    assert_eq!(refusal("tsp", &[("colours", "3")]), "tsp takes no colours");
}

#[test]
fn a_missing_file_is_named() {
    assert!(refusal("tsp", &[]).starts_with("give the FILE"));
    assert!(refusal("tsp", &[("file", "nowhere.tsp")]).starts_with("cannot read nowhere.tsp: "));
}
