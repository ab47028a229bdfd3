//! What a file says of its own size or sum. A file that is cut short disagrees with that.

use super::{Reading, offset, refuse};

/// What a title or a comment may give the number of.
const NOUNS: [&str; 10] =
    ["n", "m", "vertices", "nodes", "edges", "cities", "items", "weights", "count", "size"];

const SUMS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];

/// Whether a row with this label adds up other rows.
pub(crate) fn is_sum(label: &str) -> bool {
    SUMS.contains(&label.trim_end_matches(':').to_lowercase().as_str())
}

/// The noun and the number of `n=4`, `Edges: 5` or `5 edges`, if two neighbouring words are that.
fn total<'a>(line: &'a str, first: &'a str, second: &'a str) -> Option<(String, &'a str)> {
    let gap =
        line[offset(line, first) + first.len()..offset(line, second)].trim_matches([' ', '|']);
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let (noun, number) = match gap {
        ":" | "=" if is_number(second) => (first, second),
        "" if is_number(second) && first.len() > 1 && line.trim_end().ends_with(second) => {
            (first, second)
        }
        "" if is_number(first) && second.len() > 1 => (second, first),
        _ => return None,
    };
    Some((noun.to_lowercase(), number)).filter(|(noun, _)| NOUNS.contains(&noun.as_str()))
}

/// Refuses a line that gives a number of `nouns` that is none of those `found`. Below `start`, the
/// first datum, it must say nothing else. The first noun and the first number are for the message.
pub(crate) fn check_total<'a>(
    text: &'a str,
    start: &'a str,
    nouns: &[&str],
    found: &[usize],
) -> Reading<'a, ()> {
    for line in text.lines().filter(|line| line.contains(char::is_alphabetic)) {
        let words = line.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-');
        let words = words.map(|word| word.trim_end_matches('.'));
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        let is_above = offset(text, line) + line.len() < offset(text, start);
        let is_below = offset(text, line) > offset(text, start);
        while let (Some(first), Some(&second)) = (words.next(), words.peek()) {
            let Some((noun, number)) = total(line, first, second) else {
                if is_above { continue } else { break }
            };
            words.next();
            if (is_above || is_below && words.peek().is_none())
                && nouns.contains(&noun.as_str())
                && !found.iter().any(|&n| number.parse() == Ok(n))
            {
                return disagree(number, nouns[0], found[0]);
            }
        }
    }
    Ok(())
}

/// Refuses a stated number of things.
pub(crate) fn disagree<'a, T>(stated: &'a str, things: &str, found: usize) -> Reading<'a, T> {
    let cause = format!(
        "this says {stated} {things}, but the file has {found}: is it cut short? If not, correct \
         the number"
    );
    refuse(stated, cause)
}
