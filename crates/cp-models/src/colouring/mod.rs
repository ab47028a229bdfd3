//! Graph colouring: with a given number of colours, or with as few as possible.

mod greedy;

use crate::graph::{self, Graph};
use crate::instance::model_of;
use crate::recipe::at_most;
use crate::{Argument, Error, Instance, Instances, Network, Picture, Recipe, Request, Task, Value};
use cp_core::{Labeling, Model, Selection, Symmetry, TreeNode, all_distinct};
use std::borrow::Borrow;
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
        graph::IGNORE_LOOPS,
    ],
    build,
};

fn build(request: &Request) -> Result<Instances, Error> {
    let colours = request.colours(MOST_COLOURS)?;
    let (graph, warnings) = Graph::load(request, request.get(graph::IGNORE_LOOPS.name).is_some())?;
    if colours.is_none() && request.task.is_counting() {
        return Err(Error::new(
            "say how many colours with --colours K, or use --optimal for as few as possible",
        ));
    }
    Ok(Instances::one(instance(graph, colours, request.task).with_warnings(warnings)))
}

/// The colourings of a graph in which neighbours differ. Vertices are numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Colouring {
    vertices: usize,
    edges: Vec<(usize, usize)>,
    colours: Option<usize>,
}

impl Colouring {
    /// A graph to colour with as few colours as possible.
    pub fn new(vertices: usize, edges: impl IntoIterator<Item: Borrow<(usize, usize)>>) -> Self {
        Self {
            vertices,
            edges: edges.into_iter().map(|edge| *edge.borrow()).collect(),
            colours: None,
        }
    }

    /// Uses the colours 1 to `colours` instead, and has no objective.
    pub fn colours(self, colours: usize) -> Self {
        Self { colours: Some(colours), ..self }
    }

    /// The model. Its first variables are the colour of each vertex.
    pub fn model(&self) -> Model {
        let colours = at_most(self.colours.unwrap_or(0), "the number of colours", MOST_COLOURS);
        let graph = colours.and_then(|_| Graph::checked(self.vertices, &self.edges));
        model_of(graph.map(|graph| instance(graph, self.colours, Task::Other)))
    }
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
        Task::Count | Task::Marginals => model.label(&cs),
        _ => model.labeling(Labeling::new().select(Selection::FirstFail), labelled),
    }

    let (names, labels) = (graph.names.clone(), graph.names.iter().map(Value::label).collect());
    Instance::new(model)
        .with_wording(named(labels))
        .with_details(move |_| {
            Vec::from_iter((!names.is_empty()).then(|| ("Vertices", Value::List(names.clone()))))
        })
        .with_picture(move |solution| {
            let colours = cs.iter().map(|&var| solution.value(var) as usize - 1).collect();
            Picture::Network(Network { colours, ..graph.network() })
        })
}

/// Writes each vertex's name, if it has one, in place of its variable.
fn named(labels: Vec<String>) -> impl Fn(&mut TreeNode) {
    move |node| {
        let label =
            |word: &str| labels.get(word.strip_prefix('C')?.parse::<usize>().ok()?.checked_sub(1)?);
        let reworded = |text: String| {
            let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric()).flat_map(|piece| {
                let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
                [label(word).map_or(word, String::as_str), &piece[word.len()..]]
            });
            String::from_iter(pieces)
        };
        let decision = node.decision.as_ref().filter(|it| label(&it.variable).is_some());
        node.label = decision.map(|decision| reworded(decision.to_string()));
        node.reason = node.reason.take().map(reworded);
    }
}
