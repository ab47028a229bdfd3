//! Resource allocation: puts jobs on servers at the least cost, within each server's memory.

use cp_core::{Expr, Model, Relation, Var, element, scalar_product};

/// The memory that each job needs, and that each server has.
const NEEDS: [i64; 6] = [4, 3, 5, 2, 6, 3];
const MEMORY: [i64; 3] = [8, 9, 10];
/// What each job costs on each server.
const PRICES: [[i64; 3]; 6] = [[2, 4, 5], [3, 3, 6], [1, 4, 4], [2, 5, 3], [3, 6, 7], [2, 2, 4]];

/// The model, and the server of each job, from 1.
fn allocation() -> (Model, Vec<Var>) {
    let mut model = Model::new();
    let servers = model.vars("Servers", NEEDS.len(), 1..=MEMORY.len());
    for (index, memory) in MEMORY.iter().enumerate() {
        let runs_here: Vec<_> = servers.iter().map(|job| model.reify(job.eq(index + 1))).collect();
        model.post(scalar_product(NEEDS, runs_here, Relation::Le, memory));
    }
    // The first two jobs stand in for each other, so they may not share a server.
    model.post(servers[0].ne(servers[1]));
    let mut cost = Expr::from(0);
    for (server, prices) in servers.iter().zip(PRICES) {
        let price = model.hidden(prices);
        model.post(element(server, prices, price));
        cost += price;
    }
    model.minimize(cost);
    (model, servers)
}

fn main() -> cp_core::Result<()> {
    let (model, servers) = allocation();
    println!("allocations that fit: {}", model.count()?);
    if let Some(best) = model.optimize()?.best {
        println!("the cheapest costs {}: {:?}", best.objectives()[0], best.values(&servers));
    }
    println!("allocations at that cost: {}", model.solver().optimal(true).count()?);
    Ok(())
}

#[test]
fn the_answers_are_those_of_trying_every_allocation() -> cp_core::Result<()> {
    let mut costs = Vec::new();
    for code in 0..3usize.pow(6) {
        let server = |job: usize| code / 3usize.pow(job as u32) % 3;
        let load = |at| (0..6).filter(|&job| server(job) == at).map(|job| NEEDS[job]).sum::<i64>();
        if server(0) != server(1) && (0..3).all(|at| load(at) <= MEMORY[at]) {
            costs.push((0..6).map(|job| PRICES[job][server(job)]).sum::<i64>());
        }
    }
    let least = *costs.iter().min().unwrap();
    let (model, _) = allocation();
    assert_eq!(model.count()?, costs.len());
    assert_eq!(model.optimize()?.best.unwrap().objectives(), [least]);
    costs.retain(|&cost| cost == least);
    assert_eq!(model.solver().optimal(true).count()?, costs.len());
    Ok(())
}
