//! Reads a knapsack: `n capacity`, then `value weight` for each item, then perhaps a solution.
//! Or else `n`, numbered items and the capacity; or lists called `values` and `weights`.

use super::{Item, Knapsack, MOST_ITEMS};
use crate::read::{
    Decimal, Fault, Kind, Reading, Row, check_decimal_marks, common_scale, counts_up, disagree,
    offset, quoted, refuse, rows, several, split_titles, whole,
};

const CAPACITY_KEYS: [&str; 7] = ["capacity", "cap", "c", "w", "limit", "max_weight", "max weight"];

pub(super) fn read<'a>(text: &'a str) -> Reading<'a, Knapsack> {
    let rows = rows(text)?;
    if rows.iter().filter_map(Row::name).any(|name| leaning(name) > 0) {
        return named_lists(text, &rows);
    }
    // The number of items is checked, so only what starts as a row does can be taken for one.
    let kind = |_, row: &Row| match row.fields[..] {
        [a, b, ..] if Decimal::is_like(a) && Decimal::is_like(b) => Kind::Data,
        _ => Kind::Title,
    };
    let (titles, rows) = split_titles(&rows, kind)?;
    rows.iter().filter(|row| !row.has_words()).try_for_each(Row::check_filled)?;
    let width = rows.get(1).map_or(2, |row| row.fields.len());
    let (count, capacity, rows) = match rows {
        [] => return Err(Fault::after(text, "there is no knapsack: expected `n capacity`")),
        [first, ..] if first.name().is_some() && first.fields.len() == 2 => {
            return refuse(first.text, "put a line `n capacity` above this list of items");
        }
        [first, second, rest @ ..] if first.fields.len() == 1 && second.fields.len() == 1 => {
            (first.fields[0], second.fields[0], rest.to_vec())
        }
        [first, items @ .., last]
            if first.fields.len() == 1 && last.fields.len() == 1 && are_numbered(items) =>
        {
            (first.fields[0], last.fields[0], items.iter().map(|row| row.part(1..)).collect())
        }
        [first, rest @ ..] if first.fields.len() == 2 => {
            (first.fields[0], first.fields[1], rest.to_vec())
        }
        [line] if line.fields.len() > 2 => {
            let pair = |pair: &[&'a str]| Row::new(line.span(pair), pair.to_vec());
            (line.fields[0], line.fields[1], line.fields[2..].chunks(2).map(pair).collect())
        }
        [first, ..] => {
            return refuse(first.text, "expected two numbers: how many items, and the capacity");
        }
    };
    let count = whole(count, "the number of items", MOST_ITEMS)?;
    let capacity = amount(capacity, "the capacity")?;

    let is_short = rows.len() <= count;
    let kind =
        |at, row: &Row| if is_short && row.longest_run() > 1 { Kind::Data } else { kind(at, row) };
    let (headings, rows) = split_titles(&rows, kind)?;
    if let Some(row) = titles.last().filter(|row| {
        width == 3
            && headings.is_empty()
            && !row.has_number()
            && row.cells(row.delimiter()).len() == 3
            && !matches!(leanings(row.text)[..], [1 | 2, -2])
    }) {
        return refuse(
            row.text,
            "numbered items are `id value weight`: head them so, or start a title with #",
        );
    }
    let weight_first = match rows.first() {
        Some(item) => is_weight_first(text, titles, headings, item)?,
        None => false,
    };
    let (mut values, mut weights) = (Vec::new(), Vec::new());
    for row in rows.iter().take(count) {
        let [mut value, mut weight] = row.fields[..] else {
            let (found, place) = (several(row.fields.len(), "value"), values.len() + 1);
            let cause =
                format!("item {place} of {count} needs a value and a weight, but has {found}");
            return refuse(row.text, cause);
        };
        if weight_first {
            (value, weight) = (weight, value);
        }
        values.push(amount(value, "a value")?);
        weights.push(amount(weight, "a weight")?);
    }
    if rows.len() < count {
        let found = several(rows.len(), "item");
        return Err(Fault::after(text, format!("the file ends after {found} of {count}")));
    }
    if let [first, rest @ ..] = &rows[count..]
        && !(rest.is_empty() && is_solution(first, count))
    {
        return refuse(first.text, format!("there is more after the {}", several(count, "item")));
    }
    assembled(&values, &weights, capacity)
}

/// Whether each row is an item's number, its value and its weight.
fn are_numbered(rows: &[Row]) -> bool {
    rows.iter().all(|row| row.fields.len() == 3)
        && counts_up(&Vec::from_iter(rows.iter().map(|row| row.fields[0])))
}

/// `values = [...]`, `weights = [...]` and `capacity = 50`, in any order.
fn named_lists<'a>(text: &'a str, rows: &[Row<'a>]) -> Reading<'a, Knapsack> {
    let (mut lists, mut names, mut capacity) = ([Vec::new(), Vec::new()], [None, None], None);
    let mut stated = None;
    for row in rows {
        if let Some(name) = row.name() {
            let side = usize::from(leaning(name) < 0);
            if leaning(name) == 0 || !std::ptr::eq(*names[side].get_or_insert(name), name) {
                let cause = format!(
                    "expected one list of values and one of weights, but not {}",
                    quoted(name)
                );
                return refuse(name, cause);
            }
            row.check_filled()?;
            for field in &row.fields {
                lists[side].push(amount(field, ["a value", "a weight"][side])?);
            }
        } else if let Some(field) = row.setting(&CAPACITY_KEYS).filter(|_| capacity.is_none()) {
            let rest = row.labelled().filter(|(_, rest)| rest.fields.len() > 1);
            capacity = Some(amount(rest.map_or(field, |(_, rest)| rest.text), "the capacity")?);
        } else if let Some(field) = row.setting(&["n", "items"]).filter(|_| stated.is_none()) {
            stated = Some(field);
        } else if row.has_number() {
            return refuse(row.text, "expected just the two lists, and one `capacity = NUMBER`");
        }
    }
    let [values, weights] = lists;
    if let Some(extra) = values.get(MOST_ITEMS) {
        return refuse(extra.field, format!("this is past the limit of {MOST_ITEMS} items"));
    } else if values.len() != weights.len() {
        let (values, weights) = (several(values.len(), "value"), several(weights.len(), "weight"));
        return Err(Fault::after(text, format!("the lists have {values} but {weights}")));
    } else if let Some(field) = stated.filter(|field| field.parse() != Ok(values.len())) {
        return disagree(field, "items", values.len());
    }
    let capacity = capacity.ok_or_else(|| Fault::after(text, "there is no `capacity = NUMBER`"))?;
    assembled(&values, &weights, capacity)
}

fn assembled<'a>(
    values: &[Decimal<'a>],
    weights: &[Decimal<'a>],
    capacity: Decimal<'a>,
) -> Reading<'a, Knapsack> {
    check_decimal_marks(values.iter().chain(weights).copied().chain([capacity]))?;
    let value_decimals = common_scale(values.iter().copied());
    let weight_decimals = common_scale(weights.iter().copied().chain([capacity]));
    let values = scaled(values, value_decimals, "values")?;
    let weights = scaled(weights, weight_decimals, "weights")?;
    let items = values.into_iter().zip(weights).map(|(value, weight)| Item { value, weight });
    let capacity = capacity.scaled(weight_decimals)?;
    Ok(Knapsack { items: items.collect(), capacity, value_decimals, weight_decimals })
}

/// How much a heading speaks for the values (above 0) or the weights (below). 0 if it is unknown.
fn leaning(heading: &str) -> i8 {
    let of_word = |word: &str| match word.strip_suffix('s').unwrap_or(word) {
        "w" | "wt" | "size" | "mas" | "volume" => Some(-2),
        "v" | "p" | "val" | "worth" | "benefit" | "gain" => Some(2),
        // A price is the value only beside a weight.
        "price" => Some(1),
        _ if word.starts_with("weight") => Some(-2),
        _ if word.starts_with("value") || word.starts_with("profit") => Some(2),
        _ => None,
    };
    heading.to_lowercase().split(|c: char| !c.is_alphabetic()).find_map(of_word).unwrap_or(0)
}

/// The leanings of the words of a line that have one.
fn leanings(line: &str) -> Vec<i8> {
    let words = line.split(|c: char| !c.is_alphabetic());
    words.map(leaning).filter(|&leaning| leaning != 0).collect()
}

/// Whether the weight comes before the value, by the `headings` just above the first `item`, or
/// else by the `titles` at the top of the file.
fn is_weight_first<'a>(
    text: &'a str,
    titles: &[Row<'a>],
    headings: &[Row<'a>],
    item: &Row<'a>,
) -> Reading<'a, bool> {
    let advice = "head the columns `value` and `weight`, in their order, just above the items";
    let is_about_capacity = |line: &str| {
        ["limit", "capacity", "max"].iter().any(|word| line.to_lowercase().contains(word))
    };
    // `Best value` is a phrase, and no pair of headings.
    let is_pair = |row: &&Row| match row.cells(row.delimiter())[..] {
        [first, _] if row.has_number() || first.eq_ignore_ascii_case("n") => false,
        [_, _] if row.delimiter().is_some() => true,
        [first, second] => {
            let is_phrase =
                first.starts_with(char::is_uppercase) && second.starts_with(char::is_lowercase);
            !is_phrase
                && item.delimiter().is_none()
                && !row.text.to_lowercase().contains("knapsack")
        }
        _ => false,
    };
    let mut rows =
        titles.iter().filter(is_pair).chain(headings.iter().filter(|row| row.fields.len() > 1));
    if let Some(row) = rows.rfind(|row| !is_about_capacity(row.text)) {
        let is_sure = row.delimiter().is_some() || !headings.is_empty();
        let cells = Vec::from_iter(row.cells(row.delimiter()).into_iter().map(leaning));
        return match (&leanings(row.text)[..], &cells[..]) {
            (&[first, second], _) if first * second < 0 => Ok(first < 0),
            (_, [-2, 0] | [0, 2]) if is_sure => Ok(true),
            (_, [0, -2] | [2, 0]) if is_sure => Ok(false),
            _ => refuse(
                row.text,
                format!("which column is the weight? Start a title with #, or {advice}"),
            ),
        };
    }
    let is_swapped =
        |line: &&str| matches!(leanings(line)[..], [-2, 1 | 2]) && !is_about_capacity(line);
    match text[..offset(text, item.text)].lines().find(is_swapped) {
        Some(line) => {
            refuse(line, format!("a title or a comment cannot reorder the columns: {advice}"))
        }
        None => Ok(false),
    }
}

fn amount<'a>(field: &'a str, what: &str) -> Reading<'a, Decimal<'a>> {
    let number = Decimal::read(field)?;
    if number.is_negative() {
        refuse(field, format!("{what} cannot be negative"))
    } else {
        Ok(number)
    }
}

/// Whether the row has a 0 or 1 for each item, as published instances end.
fn is_solution(row: &Row, count: usize) -> bool {
    let bits = row.fields.concat();
    bits.len() == count && bits.bytes().all(|bit| matches!(bit, b'0' | b'1'))
}

fn scaled<'a>(numbers: &[Decimal<'a>], decimals: u32, what: &str) -> Reading<'a, Vec<i64>> {
    let mut total = 0_i64;
    let scale = |number: &Decimal<'a>| {
        let scaled = number.scaled(decimals)?;
        total = total.checked_add(scaled).ok_or_else(|| {
            Fault::new(
                number.field,
                format!("the {what} up to here add up to more than 64 bits hold"),
            )
        })?;
        Ok(scaled)
    };
    numbers.iter().map(scale).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::assert_refusals;

    #[test]
    fn every_way_of_writing_it_gives_the_same_knapsack() {
        let items = [(150, 20), (25, 35), (0, 0)].map(|(value, weight)| Item { value, weight });
        let expected =
            Knapsack { items: items.into(), capacity: 50, value_decimals: 2, weight_decimals: 1 };
        for text in [
            "3 5\n1.5 2\n0.25 3.5\n0 0",
            "3 5\n1.5 2\n0.25 3.5\n0 0\n1 0 1\n",
            "Camping trip\n3\n5.0\n\nvalue,weight\n1.50,2\n.25,3.5,,\n0,0\n101",
            "3;5\nWeight;Profit\n2;1,5\n3,5;0,25\n0;0",
            "3 5 1.5 2 0.25 3.5 0 0",
            "3\n0 1.5 2\n1 0.25 3.5\n2 0 0\n5",
            "3 5\nitems = [(1.5, 2), (0.25, 3.5), (0, 0)]",
            "weights = [2, 3.5,\n 0]\nvalues = [1.5, 0.25, 0]\ncapacity = 5",
        ] {
            assert_eq!(read(text).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn headings_give_the_order_of_the_columns() {
        for (head, value) in [
            ("1 10\nsize,price", 4),
            ("1 10\nItem weight (kg);Item value", 4),
            ("1 10\nweight in kg  profit in EUR", 4),
            ("size,price\n1 10", 4),
            ("1 10\nhours,profit", 4),
            ("1 10\ncost gain", 4),
            ("1 10\nprice,size", 5),
            ("1 10\n# value weight", 5),
            ("Best value\nsize,capacity\n1 10", 5),
            ("Weight training\n1 10\nv w", 5),
        ] {
            assert_eq!(read(&format!("{head}\n5 4")).unwrap().items[0].value, value, "{head:?}");
        }
    }

    #[test]
    fn a_bad_knapsack_gets_its_line_and_cause() {
        assert_refusals(
            |text, _| read(text),
            &[
                ("", 1, "there is no knapsack"),
                ("1 10\nprice,value\n5,4", 2, "which column"),
                ("1 10\nfoo,bar\n5,4", 2, "which column"),
                ("Gewicht,Wert\n1 10\n5 4", 1, "which column"),
                ("Nr Gewicht Wert\n1\n1 5 4\n10", 1, "`id value weight`"),
                ("Gewicht Wert\n1 10\n5 4", 1, "which column"),
                ("1 10\n# weight value\n5 4", 2, "a comment cannot reorder"),
                ("n = 3\nv = [5, 3]\nw = [4, 3]\ncapacity = 5", 1, "says 3 items"),
                ("2\n1 1\n1 1", 1, "expected two numbers"),
                ("1000000000 5\n1 1", 1, "past the limit"),
                ("values = [1, 2]\nweights = [1]\ncapacity = 2", 3, "2 values but 1 weight"),
                ("values = [1]\nweights = [1]", 2, "no `capacity"),
                ("values = [1]\nweights = [1]\nsizes = [2]", 3, "but not `sizes`"),
                ("2 5\ntent 1 1\n2 2", 2, "item 1 of 2"),
                ("items = [(2, 9), (1, 1), (5, 5)]", 1, "`n capacity` above"),
                ("1 -5\n1 1", 1, "the capacity cannot be negative"),
                ("2 5\n1 1\n1 -1", 3, "a weight cannot be negative"),
                ("2 5\n1 1\n1 kg", 3, "expected a number"),
                ("3 5\n1 1\n2 2", 3, "ends after 2 items of 3"),
                ("3 5\n1 1\n2 2\n0 1 1", 4, "item 3 of 3 needs a value and a weight"),
                ("1 5\n1 1\n2 2", 3, "there is more after the 1 item"),
                ("2 5\n5e18 1\n5e18 1", 3, "add up to more than 64 bits"),
                ("1,5\n1,,1", 2, "this cell is empty"),
                ("1 5\n1,234;1", 2, "ambiguous"),
                ("2;5\n1,5;1\n1.300;1", 3, "`1.300` is ambiguous beside `1,5`"),
            ],
        );
    }
}
