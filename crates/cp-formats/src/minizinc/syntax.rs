//! Just enough of MiniZinc's syntax to tell what a file declares, and in terms of what.
//!
//! MiniZinc reports whatever is wrong with a model, so nothing is refused here.

use std::collections::{HashMap, HashSet};

/// Longest first. The others are read a character at a time.
const OPERATORS: [&str; 12] =
    ["<->", "~!=", "/\\", "\\/", "->", "<-", "::", "==", "<=", ">=", "!=", "~="];

pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(|first| in_word(first) || first == '\'')
}

fn in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The tokens of `text`. A string is cut where an expression is put into it.
pub(super) fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    // For each open parenthesis, whether a string goes on after it is closed.
    let mut in_string = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return tokens };
        let past = |end: &str, from| text[from..].find(end).map(|at| from + at + end.len());
        let length = match first {
            '%' => past("\n", 1),
            '/' if text.starts_with("/*") => past("*/", 2),
            '\'' => past("'", 1),
            '"' => Some(string(text, &mut in_string)),
            ')' if in_string.pop() == Some(true) => Some(string(text, &mut in_string)),
            '(' => {
                in_string.push(false);
                Some(1)
            }
            _ if in_word(first) => text.find(|letter| !in_word(letter)),
            _ => {
                let operator = OPERATORS.iter().find(|&operator| text.starts_with(operator));
                Some(operator.map_or(first.len_utf8(), |operator| operator.len()))
            }
        };
        let token;
        (token, text) = text.split_at(length.unwrap_or(text.len()));
        if first != '%' && !token.starts_with("/*") {
            tokens.push(token);
        }
    }
}

/// The tokens of several texts, each of which ends an item.
pub(super) fn joined<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<&'t str> {
    texts.flat_map(|text| tokens(text).into_iter().chain([";"])).collect()
}

/// The length of the piece of a string that `text` starts with.
fn string(text: &str, in_string: &mut Vec<bool>) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        if byte == b'"' {
            return at + 1;
        }
        if byte == b'\\' && bytes.next().is_some_and(|(_, escaped)| escaped == b'(') {
            in_string.push(true);
            return at + 2;
        }
    }
    text.len()
}

/// Where a `part` of `text` starts in it.
pub(super) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The part of `text` from the first of some of its tokens to the last. There must be one.
pub(super) fn span<'t>(text: &'t str, tokens: &[&str]) -> &'t str {
    let last = tokens[tokens.len() - 1];
    &text[offset(text, tokens[0])..offset(text, last) + last.len()]
}

/// The text with some of its parts replaced. A part that starts within another is passed over.
pub(super) fn edited<'t>(text: &str, edits: impl IntoIterator<Item = (&'t str, String)>) -> String {
    let mut edits = Vec::from_iter(edits);
    edits.sort_by_key(|(part, _)| offset(text, part));
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for (part, replacement) in edits {
        if let Some(before) = text.get(copied..offset(text, part)) {
            edited.extend([before, &replacement]);
            copied += before.len() + part.len();
        }
    }
    edited + &text[copied..]
}

/// The text with just the argument in place of each call that starts with `opening`, such as `f(`.
pub(super) fn without_calls(mut text: String, opening: &str) -> String {
    while let Some(start) = text.find(opening) {
        let call = tokens(&text[start + opening.len() - 1..]);
        if let Some(at) = split(&call, ")").map(|[inside, _]| offset(&text, call[inside.len()])) {
            text.remove(at);
        }
        text.replace_range(start..start + opening.len(), "");
    }
    text
}

/// The way in which tokens are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forwards,
    Backwards,
}

impl Direction {
    pub(super) fn walk<'t>(self, tokens: &[&'t str]) -> impl Iterator<Item = &'t str> {
        let place = move |at| if self == Self::Forwards { at } else { tokens.len() - 1 - at };
        (0..tokens.len()).map(move |at| tokens[place(at)])
    }

    /// 1 if the token leads into brackets or an `if`, and -1 if it leads out.
    pub(super) fn step(self, token: &str) -> i32 {
        let step = match token {
            "(" | "[" | "{" | "if" => 1,
            ")" | "]" | "}" | "endif" => -1,
            _ => 0,
        };
        if self == Self::Forwards { step } else { -step }
    }
}

/// The first tokens, or the last, as far as they are whole brackets or `goes_on` takes them.
pub(super) fn run<'a, 't>(
    tokens: &'a [&'t str],
    direction: Direction,
    goes_on: impl Fn(&str) -> bool,
) -> &'a [&'t str] {
    let mut depth = 0;
    let is_inside = |token: &&str| {
        let step = direction.step(token);
        depth += step;
        if step == 0 { depth > 0 || goes_on(token) } else { depth >= 0 }
    };
    let length = direction.walk(tokens).take_while(is_inside).count();
    match direction {
        Direction::Forwards => &tokens[..length],
        Direction::Backwards => &tokens[tokens.len() - length..],
    }
}

/// Splits at the first `separator` that no bracket encloses.
pub(super) fn split<'a, 't>(tokens: &'a [&'t str], separator: &str) -> Option<[&'a [&'t str]; 2]> {
    let mut depth = 0;
    let at = tokens.iter().position(|&token| {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth == 0 && token == separator
    })?;
    Some([&tokens[..at], &tokens[at + 1..]])
}

/// The parts between the `separator`s that no bracket encloses.
pub(super) fn parts<'a, 't>(
    mut tokens: &'a [&'t str],
    separator: &str,
) -> impl Iterator<Item = &'a [&'t str]> {
    std::iter::from_fn(move || {
        if tokens.is_empty() {
            return None;
        }
        let part;
        [part, tokens] = split(tokens, separator).unwrap_or([tokens, &[]]);
        Some(part)
    })
}

/// Whether the first token opens a parenthesis that only the last closes.
pub(super) fn is_enclosed(tokens: &[&str]) -> bool {
    matches!(split(tokens, ")"), Some([_, []]))
}

pub(super) fn items<'a, 't>(tokens: &'a [&'t str]) -> impl Iterator<Item = &'a [&'t str]> {
    parts(tokens, ";")
}

/// A top-level variable, parameter, function or predicate.
pub(super) struct Declaration<'a, 't> {
    /// Without any quotes.
    pub(super) name: &'t str,
    pub(super) is_function: bool,
    pub(super) kind: &'a [&'t str],
    /// Its annotations, after any parameters.
    pub(super) annotations: &'a [&'t str],
    /// What follows `=`, if anything.
    pub(super) definition: &'a [&'t str],
}

impl<'a, 't> Declaration<'a, 't> {
    pub(super) fn of(item: &'a [&'t str]) -> Option<Self> {
        let [head, definition] = split(item, "=").unwrap_or([item, &[]]);
        let [kind, rest] = match *head.first()? {
            "constraint" | "solve" | "output" => return None,
            "predicate" | "test" => [&head[..1], &head[1..]],
            _ => split(head, ":")?,
        };
        let (name, annotations) = rest.split_first()?;
        let is_function = annotations.first() == Some(&"(")
            || matches!(head[0], "function" | "predicate" | "test");
        Some(Self { name: name.trim_matches('\''), is_function, kind, annotations, definition })
    }

    /// The variable or parameter of this name.
    pub(super) fn find<'d>(all: &'d [Self], name: &str) -> Option<&'d Self> {
        all.iter().find(|one| !one.is_function && one.name == name)
    }

    /// The token that ends a function's parameters.
    pub(super) fn closing_parenthesis(&self) -> Option<&'t str> {
        let [parameters, _] = split(self.annotations, ")")?;
        (parameters.first() == Some(&"(")).then(|| self.annotations[parameters.len()])
    }

    pub(super) fn is_annotated(&self, annotation: &str) -> bool {
        self.annotations.contains(&annotation)
    }
}

/// The names of the `seeds`, and of all whose definitions mention one of them, at any remove.
pub(super) fn dependants<'a, 't: 'a>(
    declarations: impl IntoIterator<Item = &'a Declaration<'a, 't>>,
    is_seed: impl Fn(&Declaration<'a, 't>) -> bool,
) -> HashSet<&'t str> {
    let (mut waiting, mut users) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for declaration in declarations {
        waiting.extend(is_seed(declaration).then_some(declaration.name));
        for word in declaration.definition.iter().filter(|token| is_word(token)) {
            users.entry(word.trim_matches('\'')).or_default().push(declaration.name);
        }
    }
    let mut found = HashSet::new();
    while let Some(name) = waiting.pop() {
        found.insert(name);
        waiting.extend(users.remove(name).unwrap_or_default());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_strings_and_brackets_hide_what_is_in_them() {
        let text = r#"% int: a;
            /* int: b; */ string: 'c; é' = "; \" % \(f((1), ";")) /* ";
            array[1..2] of var int: d :: output = let { int: e = 1; } in [_, e];
            constraint let { int: f = 1 } in f >= 0; d = 1;
            predicate g(int: h) = h == 1; var int: i(int: j) = j"#;
        let tokens = tokens(text);
        let declared: Vec<_> = items(&tokens).filter_map(Declaration::of).collect();
        let names: Vec<_> = declared.iter().map(|one| (one.name, one.is_function)).collect();
        assert_eq!(names, [("c; é", false), ("d", false), ("g", true), ("i", true)]);
        assert!(declared[1].is_annotated("output") && declared[1].definition.contains(&"_"));
        for cut in (0..text.len()).filter(|&cut| text.is_char_boundary(cut)) {
            assert!(items(&super::tokens(&text[..cut])).filter_map(Declaration::of).count() <= 4);
        }
    }
}
