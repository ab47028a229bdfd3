use super::*;

const SAMPLES: [(&str, &str); 21] = [
    ("queens", "letting n = 3\nletting blocks = [[1,2],\n]\nletting init = [[0,0]]"),
    ("queens", "b = [['Q', '.'],\n ['x', '.']]"),
    ("hamiltonian", "V = {1, 2}\nE = [(1, 2, {'w': 3}),\n (2, 1)]"),
    ("hamiltonian", "id,from,to\n1,a #1,\"b\"\"\"\n2,b,c\n"),
    ("hamiltonian", "a b c d\nb e f\n"),
    ("hamiltonian", "g = {'a': ['b'], \"b\":[]}"),
    ("subset-sum", "Weights: 1 kg, 2kg\n3\n"),
    ("knapsack", "v = [1]\nw = c(2)\ncapacity = 3"),
    ("knapsack", "2\n0 1 2\n1 3 4\n5"),
    ("queens", "3\n1 0 1\n1,1,1\n.x.\n"),
    ("queens", "2 2\n11 01"),
    ("hamiltonian", "c note\np edge 3 2\ne 1 2\ne 2 3\n"),
    ("hamiltonian", "3\n1 2\n2-3\n"),
    ("hamiltonian", "from,to\na,b\nb,\"c d\"\n"),
    ("hamiltonian", "011\n101\n110\n"),
    ("hamiltonian", "DIMENSION:3\nEDGE_DATA_SECTION\n1 2\n-1\n"),
    ("subset-sum", "weights\n1.5 -2\n(3, 4)\n"),
    ("knapsack", "2;5\n1,5;2\n3;4\n0 1\n"),
    ("tsp", ",a,b,c\na,0,1,2\nb,1,0,-\nc,2,3,0\n"),
    ("tsp", "3\n0\n1 0\n2 3 0\n"),
    ("tsp", "DIMENSION:2\nEDGE_WEIGHT_TYPE:GEO\nNODE_COORD_SECTION\n1 0 0\n2 1 1\nEOF"),
];

/// Each would take hours if every title or mark were compared with the rest of the file.
#[test]
fn a_file_full_of_titles_or_marks_is_read() {
    let two = [("colours", "2")];
    let titled = "Title\n".repeat(50_000) + "a,b\nb,c\n";
    let marked = format!("a,b\nb,{}\n", "c #1 ".repeat(50_000));
    for text in [titled, marked] {
        assert_eq!(from_text("colouring", Task::Count, &text, &two).model().count().unwrap(), 2);
    }
    let headed = "id,weight\n".repeat(50_000) + "1\n2\n3\n";
    let sums = from_text("subset-sum", Task::Count, &headed, &[("target", "3")]);
    assert_eq!(sums.model().count().unwrap(), 2);
}

#[test]
fn a_damaged_file_is_read_or_refused_with_its_place() {
    let scraps =
        Vec::from_iter("[|]|{|}|:|=|'|0|1|2|-|.|,|;| |\n|\"|(|)|#|x|e|é|1e18|-1|inf".split('|'));
    let (mut rng, file) = (fastrand::Rng::with_seed(8), tempfile::NamedTempFile::new().unwrap());
    let path = file.path().to_str().unwrap();
    for (name, sample) in SAMPLES.into_iter().cycle().take(12_000) {
        let mut pieces: Vec<_> = sample.matches(|_| true).collect();
        for _ in 0..rng.usize(1..5) {
            let start = rng.usize(..=pieces.len());
            let end = pieces.len().min(start + [0, 1, 1, 4, 99][rng.usize(..5)]);
            pieces.splice(start..end, rng.choice(&scraps).copied().filter(|_| rng.bool()));
        }
        let text = pieces.concat();
        std::fs::write(path, &text).unwrap();
        let arguments: &[_] = match name {
            "queens" => &[("board", path)],
            "subset-sum" => &[("file", path), ("target", "1")],
            _ => &[("file", path)],
        };
        let read = std::panic::catch_unwind(|| instances(name, Task::Other, arguments));
        match read.unwrap_or_else(|_| panic!("{name} panicked on {text:?}")) {
            Ok(mut read) => assert_eq!(read.next().unwrap().model().validate(), Ok(()), "{text:?}"),
            Err(error) => assert!(error.to_string().starts_with(&format!("{path}:")), "{error}"),
        }
    }
}
