use super::*;
use crate::read::assert_refusals;

/// The graph, and the warnings with their lines.
fn graph(text: &str) -> (Graph, Vec<String>) {
    let mut warnings = Vec::new();
    let graph =
        read(text, false, &mut warnings).unwrap_or_else(|fault| panic!("{text:?}: {fault:?}"));
    (graph, warnings.into_iter().map(|warning| warning.locate(text).to_string()).collect())
}

#[test]
fn every_format_gives_the_same_graph() {
    let kite = Graph::new(4, [(0, 1), (0, 2), (1, 2), (2, 3)]);
    for text in [
        "c a kite\np edge 4 4\ne 1 2\ne 1 3\ne 2 3\ne 3 4\n",
        "A kite\np col 4 5\n\ne 1 2\ne 2 1\nc later\ne\t1\t3\nE 2 3\ne 4 3",
        "p tw 4 4\n1 2\n1 3\n2 3\n3 4\n",
        "1 2\n1 3\n2 3\n3 4\n",
        "4 4\n1 2\n1 3\n2 3\n3 4\n",
        "# Nodes: 4 Edges: 4\nWeek 12\n1 2\n1 3\n2 3\n3 4\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 4\n2 1\n3 1\n3 2\n4 3\n",
        "p edge 4 8\ne 1 2\ne 2 1\ne 1 3\ne 3 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n",
        "p edge 4 4\ne 1 2\ne 2 1\ne 1 3\ne 3 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n",
        "A small graph\nA B\nA C\nB C\nC D\n",
        "City A,City B\na,Le Mans\na,c\nLe\u{a0}Mans,c\nc,d\n",
        "# from zero\n0 1 {}\n0 2 {}\n1 2 {}\n2 3 {}\n",
        "My kite\nsource,target\n1,2\n1,3\n2,3\n3,4\n",
        "4\n1-2\n1 -- 3\n2 - 3\n(3, 4)\n",
        "4\n4\n0 1\n0 2\n1 2\n2 3\n",
        "from;to\na;b\na;c\nb;c\nc;\"d d\"\n",
        "New York,Boston\nNew York,Bad Ems\nBoston,Bad Ems\nBad Ems,Ulm\n",
        "Roads\nSource node;Target node\nA, B;Gate 1\nA, B;Gate 2\nGate 1;Gate 2\nGate 2;x\n",
        "a a\tb (c)\na a\t\tc\nb (c)\tc\nc\td\n",
        "a b\na,c\nb,c\nc,d\n",
        "1: 2 3\n2: 1 3\n3: 1 2 4\n4: 3\n",
        "Graph: kite\n4\n0:1,2\n1 : 2\n2: [3]\n3:\n",
        "{\n\"a\": [\"b\", \"c\"],\n\"b\": [\"c\"],\n\"c\": [\"d\"],\n\"d\": []\n}",
        "New York: Ulm, Bad Ems\nUlm: Bad Ems\nBad Ems: Le Mans\n",
        "a: 0 1 1 0\nb: 1 0 1 0\nc: 1 1 0 1\nd: 0 0 1 0\n",
        "u:1 u:2\nu:1 u:3\nu:2 u:3\nu:3 u:4\n",
        "start b\nstart c\nb c\nc e\n",
        "edges = [(0, 1), (0, 2),\n         (1, 2), (2, 3)]\n",
        "E = {{1,2},{1,3},{2,3},{3,4}}",
        "nodes = ['a', 'b', 'c', 'd']\nedges = [('a', 'b'), ('a', 'c'), ('b', 'c'), ('c', 'd')]",
        "{\"edges\": [[0, 1], [0, 2], [1, 2], [2, 3]]}",
        "graph = {0: [1, 2], 1: [2],\n 2: [3], 3: []}",
        "{\n \"a\": [\n  \"b\",\n  \"c\"\n ],\n \"b\": [\"c\"], \"c\": [\"d\"]\n}",
        "adjacency = [[0,1,1,0], [1,0,1,0], [1,1,0,1], [0,0,1,0]]",
        "from,to\nBay #1,Bay #2\nBay #1,\"Bay #3\"\nBay #2,Bay #3\nBay #3,Team #red\n",
        "Bay #1: Bay #2, Hall\nBay #2: Hall\nHall: Bay #3\n",
        "\"a \"\"1\"\"\",b\n\"a \"\"1\"\"\",c\nb,c\nc,\"a \"\"2\"\"\"\n",
        "Roads, Germany\nid,source,kind,target\n7,a,,b\n8,a,x,c\n9,b,y,c\n10,c,z,d\n",
        "note,target,source\nx,a,b\ny,a,c\n,b,c\nx,c,d\n",
        ",source,target\n0,1,2\n1,1,3\n2,2,3\n3,3,4\n",
        "0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n",
        "4\n0110\n1010\n1101\n0010\n",
        "0,1,1,0\n0,0,1,0\n0,0,0,1\n0,0,0,0\n",
        "0\n1 0\n1 1 0\n0 0 1 0\n",
        ",a,b,c,d\na,0,1,1,0\nb,1,0,1,0\nc,1,1,0,1\nd,0.0,0.0,1.0,0.0\n",
        "TYPE : HCP\nDIMENSION : 4\nEDGE_DATA_SECTION\n1 2\n1 3\n2 3\n3 4\n-1\nEOF\n",
        "DIMENSION: 4\nEDGE_DATA_FORMAT: ADJ_LIST\nEDGE_DATA_SECTION\n1 2 3 -1\n3 2 4 -1\n-1\n",
    ] {
        let (graph, warnings) = graph(text);
        assert_eq!((&graph.neighbours, warnings), (&kite.neighbours, vec![]), "{text:?}");
    }
}

#[test]
fn what_follows_an_edge_is_ignored_with_a_warning() {
    for text in [
        "1 2 ferry\n2 3\n3 1",
        "1 2 ferry, slow\n2 3 road, 2 lanes\n3 1 road, new",
        "1 -- 2 [color=red]\n2 -- 3\n3 -- 1",
        "1,2,5 km\n2,3,7 km\n3,1,2 km",
        "0 1 {'weight': 7, 'lanes': 2}\n1 2 {'weight': 4, 'lanes': 1}\n2 0 {}",
        "[(0, 1, {'w': 7}), (1, 2, {'w': 4}), (2, 0, {'w': 1})]",
        "a b {'weight': 7, 'lanes': 2}\nb c {'weight': 4, 'lanes': 1}\nc a {}",
        "Bonn,Ulm,5 km\nUlm,Kiel,7 km\nKiel,Bonn,",
        "Von,Nach,Strecke\nBonn,Ulm,5\nUlm,Kiel,7\nKiel,Bonn,2",
        "u v w\n1 2 3\n2 3 1\n3 1 2",
        "from,to,note\nBonn,Ulm,Kiel\nUlm,Kiel,\"shut,\nfor, now\"\nKiel,Bonn,",
        "from,to,km,year\n1,2,5,2020\n2,3,,2021\n3,1,7,2022",
    ] {
        let (graph, warnings) = graph(text);
        assert_eq!(graph.neighbours, [[1, 2], [0, 2], [0, 1]], "{text:?}");
        assert!(!warnings.is_empty() && warnings.iter().all(|w| w.contains("ignored")), "{text:?}");
    }
}

#[test]
fn the_smallest_graphs_are_read() {
    let cases = [
        ("p edge 0 0", 0, 0),
        ("p edge 1 0", 1, 0),
        ("0", 1, 0),
        ("3", 3, 0),
        ("0 0\n0 0", 2, 0),
        ("0 1\n1 0", 2, 1),
        ("1 2", 2, 1),
        ("1: 2\n2: 1\n3:", 3, 1),
        ("a:", 1, 0),
        ("n=5\n1 2\n2 3", 5, 2),
        ("nodes: 2\n10 20", 2, 1),
        ("a b\t5\nb c\t6", 3, 2),
        ("0 1", 2, 1),
        ("0 1\n1 2", 3, 2),
        ("0 1\n1 2\n2 0", 3, 3),
        ("0 1 1\n1 0 1\n1 1 0", 3, 3),
        ("1 2 5\n2 3 5\n3 4 5", 4, 3),
    ];
    for (text, size, edges) in cases {
        let graph = graph(text).0;
        assert_eq!((graph.size(), graph.edges().count()), (size, edges), "{text:?}");
    }
}

#[test]
fn vertices_keep_their_names() {
    let names = |text| Value::List(graph(text).0.names).to_string();
    assert_eq!(names("20 10\n10 0\n0 20"), "[0, 10, 20]");
    assert_eq!(names("b a\na c"), "['b', 'a', 'c']");
    assert_eq!(names("New York,Halle (Saale)"), "['New York', 'Halle (Saale)']");
    assert_eq!(names("2 1\n1 3\n3 2"), "[]");
}

#[test]
fn a_loop_is_refused_unless_it_is_to_be_ignored() {
    let path = Graph::new(3, [(0, 1), (1, 2)]);
    for text in [
        "p edge 3 3\ne 1 2\ne 2 3\ne 3 3",
        "1 2\n2 3\n3 3",
        "a,b\nb,c\nc,c",
        "1: 2\n2: 3\n3: 3",
        "0 1 0\n1 0 1\n0 1 1",
        "DIMENSION: 3\nEDGE_DATA_SECTION\n1 2\n2 3\n3 3\n-1",
    ] {
        let refusal = read(text, false, &mut Vec::new()).unwrap_err().locate(text);
        assert!(refusal.cause().contains("--ignore-loops"), "{text:?}: {refusal}");
        assert_eq!(read(text, true, &mut Vec::new()).unwrap().neighbours, path.neighbours);
    }
}

#[test]
fn a_rule_that_may_surprise_gets_a_warning() {
    let cases = [
        ("p edge 2 1\nn 1 5\ne 1 2", "line 2, column 1: weights are ignored"),
        ("1 2 0.5\n2 3 0.7", "weights are ignored"),
        ("Bonn,Ulm\nUlm,bonn", "`bonn` and `Bonn` differ only in case"),
        ("1 2\n2 4", "no edge has the vertex 3"),
    ];
    for (text, words) in cases {
        let warnings = graph(text).1;
        assert!(matches!(&warnings[..], [one] if one.contains(words)), "{text:?}: {warnings:?}");
    }
}

#[test]
fn a_bad_graph_gets_its_line_and_cause() {
    assert_refusals(
        |text, warnings| read(text, false, warnings),
        &[
            ("", 1, "there is no graph"),
            ("from,to", 1, "there is no graph"),
            ("Room # east wing,Hall\nHall,Lab\nLab,Shed", 1, "a comment or a part of the name"),
            ("p edge 3 7\ne 1 2", 1, "says 7 edges, but the file has 1"),
            ("p edge 3 2\ne 1 2", 1, "says 2 edges, but the file has 1"),
            ("n=4\nm=5\n1 2\n2 3\n3 4", 2, "says 5 edges"),
            ("# Nodes: 4 Edges: 2\n1 2\n2 3", 1, "says 4 vertices"),
            ("% 3 vertices, 3 edges\na,b\nb,c", 1, "says 3 edges"),
            ("*Vertices 4\n*Edges\n1 2\n2 3", 1, "says 4 vertices"),
            ("num_edges = 3\n1 2\n2 3", 1, "says 3 edges"),
            ("1 2\n2 3\n# 5 edges", 3, "says 5 edges"),
            ("from,to\na,b\nb,c\nTotal,2", 4, "may be a total"),
            ("{\"nodes\": [1, 2, 3, 4], \"edges\": [[1, 2]]}", 1, "an edge has two ends"),
            ("4 6\n1 2\n1 3\n1 4", 1, "ambiguous"),
            ("1: 2 3\n2: 1 3", 1, "cut short"),
            ("%%MatrixMarket matrix coordinate\n3 3 2\n2 1", 2, "says 2 edges"),
            ("%%MatrixMarket matrix array real general\n1 1\n0", 2, "coordinate format"),
            ("1 -- 2 -- 3\n3 -- 4", 1, "a chain"),
            ("1-2\n2-3-4", 2, "a chain"),
            ("1 2 3\n2 3\n3 4", 1, "which numbers are the ends"),
            ("1 4 2\n2 4 3\n3 1 4\n4 1 2", 1, "which numbers are the ends"),
            ("km,von,nach\n7,1,2\n9,2,3", 2, "which numbers are the ends"),
            ("My graph\na b\nb c", 1, "data or a title"),
            ("Origin,Boston\nUlm,Bonn", 1, "data or a title"),
            ("Graph: kite\na: b\nb: c", 1, "data or a title"),
            ("Bonn Jena ferry\nUlm Kiel\nKiel Bonn", 1, "data or a title"),
            ("Bonn,Ulm,Jena\nUlm,Kiel", 1, "under `from,to,note`"),
            ("p edge 1000000000 1\ne 1 2", 1, "past the limit"),
            ("p edge 99999999999999999999999 1", 1, "past the limit"),
            ("1000000000\n1 2", 1, "past the limit"),
            ("1000000000 1\n1 2", 1, "past the limit"),
            ("DIMENSION: 1000000000\nEDGE_DATA_SECTION\n-1", 1, "past the limit"),
            ("c\ne 1 2", 2, "expected the line `p edge"),
            ("p edge 3\ne 1 2", 1, "expected the line `p edge"),
            ("p cnf 3 1\n1 2 0", 1, "`cnf` is no graph"),
            ("p edge 3 1\ne 1 4", 2, "`4` is no vertex: they are numbered 1 to 3"),
            ("p edge 3 1\ne 0 1", 2, "`0` is no vertex"),
            ("p edge 3 1\ne 1", 2, "an edge has two ends"),
            ("p edge 3 1\nf 1 2 3", 2, "expected an edge"),
            ("p edge 3 1\np edge 3 1", 2, "second `p` line"),
            ("1 2\n2 x\n3 1", 2, "a vertex must be a whole number"),
            ("1 2\n2\n3 1", 2, "an edge has two ends"),
            ("3\n1 2\n2 4", 3, "4 is not among the 3 vertices"),
            ("Ulm,Bonn\nBonn,Rom\nNew York,", 3, "an edge has two ends"),
            ("1,2,5\n2,,7", 2, "this cell is empty"),
            ("1\t2\t5\n2\t\t7", 2, "cell is empty"),
            ("1: 2\n2 3\n3: 1", 2, "expected a vertex, a colon"),
            ("a b\nb: c\nc a", 2, "a list of neighbours"),
            ("1: (2, 5)\n2: (1, 5)", 1, "no weights"),
            ("from,to\nabout 1,2\n1,2", 2, "data or a title"),
            ("Edges:1 2\n2 3\n3 1", 1, "data or a title"),
            ("1-2 ferry\n2-3", 1, "data or a title"),
            ("New York Boston\nBoston Ulm", 1, "data or a title"),
            ("edge(1,2).\nedge(2,3).", 1, "no word before the bracket"),
            ("a,b,c\nb,d", 1, "an edge has two ends"),
            ("Ann knows Bob\nAnn knows Cy", 1, "data or a title"),
            ("1 2\n2 3 and 3 4", 2, "an edge has two ends"),
            ("(0, 0), (0, 1)\n(0, 1), (0, 2)", 2, "too few rows"),
            ("Von,Nach,Art\nUlm,Bonn,road\nBonn,Kiel,rail", 1, "under `from,to,note`"),
            ("from,to,note\na,b,road\n,b,rail", 3, "a cell is empty"),
            ("id,from,to\n1,a,b\n2,,c", 3, "this row has no `from`"),
            ("Hall,Lab\n#1,Hall", 2, "a comment or an edge"),
            ("a = [(1, 2)]\nb = [(2, 3)]", 2, "more after the list `a`"),
            (
                "DIMENSION: 3\nEDGE_DATA_SECTION\n1 2\n-1\nFIXED_EDGES :\n1 3\n-1",
                5,
                "fixed edge 1 3",
            ),
            ("3 2\n1 2\n1 3", 1, "ambiguous"),
            ("0 1 0\n0 0 1\n1 0 0", 1, "must be undirected"),
            ("0 2 1\n2 0 1\n1 1 0", 1, "holds 0 and 1"),
            ("0 1 1\n1 0\n1 1 0", 2, "row 2 has 2 values"),
            ("0 1 1 0\n1 0 1 0\n1 1 0 1", 3, "too few rows"),
            ("DIMENSION: 3\nEDGE_DATA_SECTION\n1 2\n2 3", 4, "cut short"),
        ],
    );
}
