//! Graph colouring: with a given number of colours, or with as few as possible.

mod greedy;

use crate::graph::{self, Graph};
use crate::{Argument, Error, Instance, Instances, Network, Picture, Recipe, Request, Task, Value};
use cp_core::{Labeling, Model, Selection, Symmetry, all_distinct};
use std::cmp::Reverse;

const MOST_COLOURS: usize = 1_000_000;

pub(crate) const RECIPE: Recipe = Recipe {
    name: "colouring",
    aliases: &["coloring"],
    about: "Colour a graph's vertices so that neighbours differ",
    examples: &[
        "solve colouring examples/petersen.col",
        "count colouring examples/petersen.col --colours 4",
    ],
    arguments: &[
        graph::FILE,
        Argument::colours("Use the colours 1 to K [default: as few as possible]"),
    ],
    build,
};

fn build(request: &Request) -> Result<Instances, Error> {
    let colours = request.colours(MOST_COLOURS)?;
    let (graph, warnings) = Graph::load(request)?;
    if colours.is_none() && request.task == Task::Count {
        return Err(Error::new(
            "say how many colours with --colours K, or use --optimal for as few as possible",
        ));
    }
    Ok(Instances::one(instance(graph, colours, request.task).with_warnings(warnings)))
}

fn instance(graph: Graph, colours: Option<usize>, task: Task) -> Instance {
    let clique = greedy::clique(&graph);
    let first = if colours.is_none() { greedy::colouring(&graph, &clique) } else { Vec::new() };
    let most = colours.or(first.iter().copied().max()).unwrap_or(0);

    let mut model = Model::new();
    let cs = model.vars("Cs", graph.size(), 1..=most);
    for (a, b) in graph.edges() {
        model.post(cs[a].ne(cs[b]));
    }
    model.symmetry(Symmetry::interchangeable(&cs, 1..=most));

    // First-fail from the clique outwards, with ties to the highest degree, is DSATUR.
    let mut order: Vec<_> = (0..graph.size()).collect();
    let rank = |vertex| clique.binary_search(&vertex).unwrap_or(usize::MAX);
    order.sort_by_key(|&vertex| (rank(vertex), Reverse(graph.degree(vertex))));
    let mut labelled: Vec<_> = order.iter().map(|&vertex| cs[vertex]).collect();
    let clique_vars = clique.iter().map(|&vertex| cs[vertex]);

    if colours.is_none() {
        // Bounding each colour, and not taking their maximum, keeps the colours in use
        // interchangeable once their number is fixed.
        let used = model.var("Colours", 0..=most);
        cs.iter().for_each(|colour| model.post(colour.le(used)));
        model.post_redundant(used.ge(clique.len()));
        model.minimize(used);
        model.suggest(cs.iter().zip(first).map(|(&var, colour)| (var, colour as i64)));
        labelled.push(used);
    } else if clique.len() > most {
        model.post_redundant(all_distinct(clique_vars.clone()));
    }
    if task == Task::Optimum {
        // Any colouring can be renamed to start so, and the search would start so anyway.
        clique_vars.zip(1_usize..).for_each(|(var, colour)| model.post(var.eq(colour)));
    }
    match task {
        // A checkpoint log knows its model by the printed text, so no heuristic may shape that.
        Task::Count => model.label(&cs),
        _ => model.labeling(Labeling::new().select(Selection::FirstFail), labelled),
    }

    let names = graph.names.clone();
    Instance::new(model)
        .with_details(move |_| {
            Vec::from_iter((!names.is_empty()).then(|| ("Vertices", Value::List(names.clone()))))
        })
        .with_picture(move |solution| {
            let colours = cs.iter().map(|&var| solution.value(var) as usize - 1).collect();
            Picture::Network(Network { colours, ..graph.network() })
        })
}
