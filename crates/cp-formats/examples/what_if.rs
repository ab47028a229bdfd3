//! Asks one solver many questions: the count with each variable of a CLP(FD) file at its least value.
//!
//! `cargo run --release --example what_if -- FILE.pl`

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: what_if FILE.pl")?;
    let model = cp_formats::clpfd::read(&std::fs::read_to_string(path)?)?;
    let solver = model.solver().threads(1);
    for var in model.counted() {
        let Some(value) = model.domain(var).and_then(|domain| domain.values().next()) else {
            continue;
        };
        let total = solver.assuming([var.eq(value)]).weighted_count()?;
        println!("{} {value} {total}", model.var_text(var));
    }
    Ok(())
}
