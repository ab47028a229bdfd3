use super::*;
use cp_core::pairs;
use cp_models::{Board, Network, Picture};

fn network(size: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Network {
    let mut network = Network::default();
    network.labels = (1..=size).map(|vertex| vertex.to_string()).collect();
    network.edges = edges.into_iter().collect();
    network
}

#[test]
fn a_board_shows_its_colours_and_blocked_cells() {
    let mut board = Board::default();
    (board.size, board.blocked) = (2, vec![(0, 1)]);
    let mut drawn = |layers: &[(usize, usize)]| {
        board.layers = layers.iter().map(|&cell| vec![cell]).collect();
        Drawing::from(Picture::Board(board.clone())).text()
    };
    assert_eq!(drawn(&[(1, 0)]), ". x\nQ .\n");
    assert_eq!(drawn(&[(1, 0), (0, 0)]), "B x\nW .\n");
    assert_eq!(drawn(&[(1, 0), (0, 0), (1, 1)]), "2 x\n1 3\n");
}

#[test]
fn names_stay_text() {
    let mut network = network(2, [(0, 1)]);
    (network.labels[0], network.colours) = ("<b>&\"\x1b".into(), vec![1, 0]);
    let picture = Drawing::from(Picture::Network(network));
    assert_eq!(picture.text(), "colour 1: 2\ncolour 2: <b>&\"\u{fffd}\n");
    assert!(svg(&[picture]).contains(">&lt;b&gt;&amp;&quot;\u{fffd}</text>"));
}

#[test]
fn a_grid_is_laid_out_as_a_grid() {
    let is_edge = |&(a, b): &(usize, usize)| b == a + 5 || b == a + 1 && b % 5 > 0;
    let places = layout::place(&network(25, pairs(25).filter(is_edge)));
    for (vertex, place) in places.into_iter().enumerate() {
        let expected = ((vertex % 5) as f64 / 4.0, (vertex / 5) as f64 / 4.0);
        assert!(layout::distance(place, expected) < 0.05, "{vertex} is at {place:?}");
    }
}

#[test]
fn no_vertex_hides_another_or_an_edge() {
    let mut points = [(5.0, 5.0); 9];
    layout::spread(&mut points, (30.0, 30.0));
    assert!(pairs(9).all(|(a, b)| layout::distance(points[a], points[b]) > 28.0));

    let (from, to) = ((0.0, 0.0), (200.0, 0.0));
    assert_eq!(network::route(from, to, &[from, to, (100.0, 40.0)])[1], (100.0, 0.0));
    assert_eq!(network::route(from, to, &[from, to, (100.0, 3.0)])[1], (100.0, -16.0));
}

#[test]
fn degenerate_graphs_have_finite_coordinates() {
    for size in 0..6 {
        let mut networks = [(); 4].map(|()| network(size, []));
        networks[1].positions = vec![(1e300, -1e300); size];
        networks[2].distances = vec![0.0; size * size];
        networks[3].distances = (0..size * size).map(|at| -(at as f64)).collect();
        for mut network in networks {
            (network.tour, network.directed) = ((0..size).collect(), true);
            let drawn = svg(&[Picture::Network(network).into()]);
            assert!(!drawn.contains("NaN") && !drawn.contains("inf"), "{drawn}");
        }
    }
}

#[test]
fn nodes_of_a_tree_never_overlap() {
    let mut rng = fastrand::Rng::with_seed(1);
    for size in 1..80 {
        let parents: Vec<_> = (1..size).map(|node| rng.usize(..node)).collect();
        let widths: Vec<_> = (0..size).map(|_| f64::from(rng.u8(10..90))).collect();
        let mut children = vec![Vec::new(); size];
        parents.iter().zip(1..).for_each(|(&parent, node)| children[parent].push(node));
        let offsets = tree_svg::offsets(&children, &widths);
        let mut places = vec![(0.0, 0)];
        for (&parent, offset) in parents.iter().zip(&offsets[1..]) {
            places.push((places[parent].0 + offset, places[parent].1 + 1));
        }
        for (a, b) in pairs(size).filter(|&(a, b)| places[a].1 == places[b].1) {
            assert!((places[a].0 - places[b].0).abs() > (widths[a] + widths[b]) / 2.0);
        }
    }
}

#[test]
fn named_values_are_drawn_by_name() {
    let mut names = Names::default();
    for owner in ["G", "X", "Y"] {
        names.insert(owner, &[(0, "nö".into()), (1, "<yes>".into())].into());
    }
    let draw = |text: &str| {
        let model = cp_formats::clpfd::read(text).unwrap();
        let solution = model.solutions().unwrap().next().unwrap().unwrap();
        Drawing::with_names(&model, &solution, &names).unwrap()
    };
    let grid = draw("G = [[A, 1], [1, 0]], [A, X] ins 0..1.");
    assert_eq!(grid.text(), "   nö <yes>\n<yes>    nö\nX = nö\n");
    assert!(svg(&[grid]).contains(">&lt;yes&gt;<"));
    assert!(draw("[X, Y] ins 0..1.").text().starts_with("     nö <yes>\n"));
    assert!(draw("[X, Z] ins 0..1.").text().starts_with("  0 1\n"));
}
