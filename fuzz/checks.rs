//! What must hold for any bytes that a reader is given. The fuzz targets call these, and so do
//! the ordinary tests, on the files in `regressions/`.

use cp_core::{Cancel, Error, Model};
use cp_formats::{ReadError, clpfd, cnf, decode, flatzinc};
use cp_models::{Request, Task};
use cp_output::log::merge;
use std::io::Write;
use std::time::Duration;

/// A count that takes longer is given up, which is no fault.
const PATIENCE: Duration = Duration::from_millis(20);
/// Larger models are only read, to keep the fuzzer quick.
const MOST_VARIABLES: usize = 200;

/// CLP(FD) text.
pub fn clpfd(bytes: &[u8]) {
    with_text(bytes, |text| clpfd::read(text).map(|model| survives_printing(&model)));
}

/// The expression of `count --by`. Each of its counts is that of the solutions with that value.
pub fn statistic(bytes: &[u8]) {
    let model = clpfd::read("Xs = [X, Y, Z], Xs ins -1..2, X #\\= Y.").expect("it is a goal");
    let solver = || model.solver().threads(1).time_limit(PATIENCE);
    with_text(bytes, |text| {
        let expr = clpfd::read_expression(text, &model)?;
        for (value, count) in solver().count_by(&expr).unwrap_or_default() {
            let alone = solver().assuming([expr.clone().eq(value)]).count();
            assert!(alone == Ok(count) || alone == Err(Error::Stopped), "{value}: {alone:?}");
        }
        Ok(())
    });
}

/// FlatZinc.
pub fn flatzinc(bytes: &[u8]) {
    with_text(bytes, |text| flatzinc::read(text).map(|read| survives_printing(read.model())));
}

/// DIMACS CNF.
pub fn cnf(bytes: &[u8]) {
    with_text(bytes, |text| {
        // A short header can announce millions of variables, which would slow the fuzzer.
        let mut announced = text.split_whitespace().skip_while(|&word| word != "cnf").skip(1);
        match announced.next().map(str::parse) {
            Some(Ok(10_000..=cnf::MAX_VARIABLES)) => Ok(()),
            _ => cnf::read(text).map(|read| survives_printing(read.model())),
        }
    });
}

/// A board of `queens`, drawn or as CSPLib gives it.
pub fn board(bytes: &[u8]) {
    build("queens", "board", &[], bytes);
}

/// A graph, in any of its formats.
pub fn graph(bytes: &[u8]) {
    build("colouring", "file", &[("colours", "3")], bytes);
    build("hamiltonian", "file", &[], bytes);
}

/// The items of `knapsack`.
pub fn knapsack(bytes: &[u8]) {
    build("knapsack", "file", &[], bytes);
}

/// The weights of `subset-sum`.
pub fn weights(bytes: &[u8]) {
    build("subset-sum", "file", &[("target", "10")], bytes);
}

/// TSPLIB, or a plain distance matrix.
pub fn tsplib(bytes: &[u8]) {
    build("tsp", "file", &[], bytes);
}

/// A UAI network, and after a semicolon its evidence.
pub fn uai(bytes: &[u8]) {
    with_text(bytes, |text| {
        let (network, evidence) = text.split_once(';').unwrap_or((text, "0"));
        let mut network = cp_formats::uai::read(network)?;
        network.observe(evidence)?;
        survives_printing(network.model());
        let total = network.model().solver().threads(1).time_limit(PATIENCE).weighted_count();
        assert!(matches!(total, Ok(_) | Err(Error::Stopped)), "{total:?}");
        Ok(())
    });
}

/// A checkpoint log. One that can be read agrees with itself.
pub fn log(bytes: &[u8]) {
    // Hardly any mutation would get past a checksum, so try again with those put right.
    let resealed: String = bytes.split(|&byte| byte == b'\n').map(resealed).collect();
    for bytes in [bytes, resealed.as_bytes()] {
        let (file, cancel) = (temporary_file(bytes), Cancel::new());
        if let Ok(alone) = merge([&file], &cancel) {
            assert_eq!(merge([&file, &file], &cancel), Ok(alone));
        }
    }
}

/// A line of a log with the right checksum, if it is JSON.
fn resealed(line: &[u8]) -> String {
    let Ok(mut record) = serde_json::from_slice::<serde_json::Map<_, _>>(line) else {
        return String::from_utf8_lossy(line).into_owned();
    };
    record.shift_remove("crc");
    let mut body = serde_json::Value::Object(record).to_string();
    body.pop();
    format!("{body},\"crc\":\"{:08x}\"}}\n", crc32fast::hash(body.as_bytes()))
}

fn temporary_file(bytes: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    file.write_all(bytes).expect("it has room");
    file
}

/// A refusal must have a cause, and a place in the text.
fn with_text(bytes: &[u8], read: impl FnOnce(&str) -> Result<(), ReadError>) {
    let Ok(text) = decode(bytes) else { return };
    if let Err(error) = read(&text) {
        assert!(!error.cause().is_empty());
        assert!(error.line() <= text.lines().count() + 1, "{error}");
        assert!(error.render("input", &text).starts_with("input:"));
    }
}

fn build(name: &str, file_argument: &str, arguments: &[(&str, &str)], bytes: &[u8]) {
    let file = temporary_file(bytes);
    let mut request = Request::new(Task::Count);
    request.add(file_argument, file.path());
    for (argument, value) in arguments {
        request.add(argument, value);
    }
    let recipe = cp_models::registry().iter().find(|recipe| recipe.name == name);
    match recipe.expect("the model is registered").instances(&request) {
        Ok(instances) => instances.for_each(|instance| survives_printing(instance.model())),
        // A misnamed argument would mean that no file is ever read.
        Err(error) => assert!(!error.to_string().contains(" takes no "), "{error}"),
    }
}

/// An accepted model is well formed, and its text reads back with the same count.
fn survives_printing(model: &Model) {
    model.validate().expect("a reader reports a model's mistakes itself");
    if model.variables().len() > MOST_VARIABLES {
        return;
    }
    let text = model.to_string();
    let copy = match clpfd::read(&text) {
        Ok(copy) => copy,
        // Spelling a constraint Prolog's way can add a level or two.
        Err(error) if format!("{error}{text}").contains("nested more than") => return,
        Err(error) => panic!("{}", error.render("printed", &text)),
    };
    let count = |model: &Model| model.solver().threads(1).time_limit(PATIENCE).count();
    match (count(model), count(&copy)) {
        (Ok(before), Ok(after)) => assert_eq!(before, after, "{text}"),
        (_, Err(error @ Error::Invalid(_))) => panic!("{error}\n{text}"),
        _ => {}
    }
}
