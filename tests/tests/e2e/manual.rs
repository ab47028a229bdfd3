//! Runs every `console` block of the README and the manual, and compares what it prints.
//!
//! A line that starts with `$ ` is a Bash command, which a final backslash continues. The lines
//! after it are its standard output, in which `...` stands for any lines. A page's commands run
//! in order, in a folder of their own that has the repository's samples.
#![cfg(unix)]

use std::fs;
use tallyfd_tests::{Scratch, has_tool, root};

/// Words in a block, and the outside program that it then needs.
const TOOLS: [(&str, &str); 6] = [
    ("minizinc ", "minizinc"),
    (".mzn", "minizinc"),
    ("swipl", "swipl"),
    ("--goal", "swipl"),
    ("parallel", "parallel"),
    ("| dot ", "dot"),
];

#[derive(Debug, Default, PartialEq)]
struct Step {
    line: usize,
    command: String,
    output: Vec<String>,
}

fn blocks(page: &str) -> Vec<Vec<Step>> {
    let mut blocks = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((fence, _)) = lines.find(|(line, _)| line.trim() == "```console") {
        let indent = &fence[..fence.len() - fence.trim_start().len()];
        let mut steps: Vec<Step> = Vec::new();
        for (text, line) in lines.by_ref().take_while(|(line, _)| line.trim() != "```") {
            let text = text.strip_prefix(indent).unwrap_or(text);
            match (steps.last_mut(), text.strip_prefix("$ ")) {
                (Some(step), _) if step.command.ends_with('\\') => {
                    step.command += &format!("\n{text}")
                }
                (_, Some(command)) => {
                    steps.push(Step { line, command: command.into(), ..Step::default() })
                }
                (Some(step), None) => step.output.push(text.trim_end().into()),
                (None, None) => panic!("line {line}: a console block must start with a command"),
            }
        }
        blocks.push(steps);
    }
    blocks
}

fn matches(expected: &[String], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        [any, rest @ ..] if any == "..." => (0..=actual.len()).any(|n| matches(rest, &actual[n..])),
        [line, rest @ ..] => actual.first() == Some(&line.as_str()) && matches(rest, &actual[1..]),
    }
}

#[test]
fn every_command_prints_what_the_manual_shows() {
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.chain([root().join("README.md")]);
    let (mut commands, mut faults) = (0, Vec::new());
    for page in
        pages.filter(|path| path.is_file() && path.extension().is_some_and(|end| end == "md"))
    {
        let scratch = Scratch::with_samples();
        for block in blocks(&fs::read_to_string(&page).unwrap()) {
            let mentions = |word| block.iter().any(|step| step.command.contains(word));
            if TOOLS.iter().any(|&(word, tool)| mentions(word) && !has_tool(tool)) {
                continue;
            }
            for Step { line, command, output } in &block {
                commands += 1;
                let outcome = scratch.shell(command);
                let printed: Vec<_> = outcome.stdout.lines().map(str::trim_end).collect();
                if outcome.status != Some(0) || !matches(output, &printed) {
                    faults.push(format!(
                        "{}:{line}: $ {command}\nhas status {:?}, and printed:\n{}{}",
                        page.display(),
                        outcome.status,
                        outcome.stdout,
                        outcome.stderr
                    ));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(commands > 0);
}

#[test]
fn blocks_are_read_and_compared_strictly() {
    let steps = &blocks("```sh\n$ no\n```\n```console\n$ a \\\n  b\none\n...\nend\n```\n")[..];
    let [steps] = steps else { panic!("{steps:?}") };
    assert_eq!((steps[0].line, &*steps[0].command), (5, "a \\\n  b"));
    let printed: [&[_]; 4] =
        [&["one", "end"], &["one", "2", "3", "end"], &["one"], &["one", "end", ""]];
    assert_eq!(printed.map(|lines| matches(&steps[0].output, lines)), [true, true, false, false]);
}
