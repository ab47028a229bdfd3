//! Files as people save and type them, each with its command and its right answer.

use super::*;

#[test]
fn each_file_gives_its_answer() {
    let table = std::fs::read_to_string("tests/files/answers.tsv").unwrap();
    for line in table.lines().skip(1) {
        let [file, command, answer] = line.split('\t').collect::<Vec<_>>()[..] else { panic!() };
        let command = command.replace("{}", &format!("tests/files/{file}"));
        let mut words = command.split(' ');
        let (is_count, name) = (words.next() == Some("count"), words.next().unwrap());
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let option = word.strip_prefix("--");
            arguments.push(option.map_or(("file", word), |option| (option, words.next().unwrap())));
        }
        let instance =
            instance(name, if is_count { Task::Count } else { Task::Optimum }, &arguments);
        let found = if is_count {
            instance.model().count().unwrap().to_string()
        } else {
            instance.objective(optimum(&instance).unwrap().objectives()[0]).to_string()
        };
        assert_eq!(found, answer, "{file}");
        assert!(file != "case.csv" || instance.warnings()[0].contains("differ only in case"));
    }
}

#[test]
fn fixed_edges_may_be_spelled_without_section() {
    let text = std::fs::read_to_string("tests/files/fixed_edges.hcp").unwrap();
    let text = text.replace("FIXED_EDGES_SECTION", "FIXED_EDGES :");
    assert_count(from_text("hamiltonian", Task::Count, &text, &[]).model(), false, 2);
}
