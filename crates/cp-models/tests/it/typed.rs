//! The typed constructors build what the recipes build from files.

use super::*;
use cp_models::{Colouring, Hamiltonian, Knapsack, Queens, SubsetSum, Tsp};

const KITE: [(usize, usize); 5] = [(0, 1), (0, 2), (0, 3), (1, 2), (2, 3)];
const ROADS: [[i64; 4]; 4] = [[0, 1, 5, 2], [1, 0, 3, 9], [5, 3, 0, 4], [2, 9, 4, 0]];

#[test]
fn each_type_posts_what_its_recipe_does() {
    let read = |name, text: &str, arguments| from_text(name, Task::Other, text, arguments);
    let kite = dimacs(4, &KITE);
    let board = [("board", "tests/boards/one-blocked-4.txt"), ("colours", "2")];
    for (typed, read) in [
        (Queens::new(4).block(0, 1).colours(2).model(), instance("queens", Task::Other, &board)),
        (Colouring::new(4, KITE).model(), read("colouring", &kite, &[])),
        (Colouring::new(4, KITE).colours(3).model(), read("colouring", &kite, &[("colours", "3")])),
        (Hamiltonian::new(4, KITE).model(), read("hamiltonian", &kite, &[])),
        (SubsetSum::new([3, -1], 2).model(), read("subset-sum", "3 -1", &[("target", "2")])),
        (Knapsack::new([(6, 2), (5, 4)], 5).model(), read("knapsack", "2 5\n6 2\n5 4", &[])),
        (
            Tsp::new(ROADS).forbid(0, 2).model(),
            read("tsp", "0 1 - 2\n1 0 3 9\n5 3 0 4\n2 9 4 0", &[]),
        ),
    ] {
        assert_eq!(typed.to_string(), read.model().to_string());
    }
    assert_count(&Hamiltonian::new(4, KITE).require(0, 2).model(), false, 0);
    assert_count(&Tsp::new(ROADS).require(2, 0).model(), false, 2);
}

#[test]
fn a_mistake_comes_back_from_the_model() {
    for (model, words) in [
        (Queens::new(4).block(4, 0).model(), "the cell (4, 0) is off the board"),
        (Queens::new(4).place(0, usize::MAX).model(), "off the board"),
        (Queens::new(usize::MAX).model(), "past the limit"),
        (Queens::new(4).colours(0).model(), "at least one colour"),
        (Colouring::new(3, KITE).model(), "the edge (0, 3)"),
        (Colouring::new(3, [(1, 1)]).model(), "the edge (1, 1)"),
        (Colouring::new(4, KITE).colours(usize::MAX).model(), "past the limit"),
        (Hamiltonian::new(4, KITE).require(0, 4).model(), "the edge (0, 4)"),
        (Knapsack::new([(1, -1)], 5).model(), "negative"),
        (Knapsack::new([(i64::MAX, 1); 2], 5).model(), "64 bits"),
        (Tsp::new(&ROADS[..3]).model(), "square"),
        (Tsp::new([[0, i64::MIN], [1, 0]]).model(), "past the limit"),
        (Tsp::new(ROADS).forbid(1, 7).model(), "the edge (1, 7)"),
    ] {
        assert!(model.count().unwrap_err().to_string().contains(words), "{words}");
    }
}
