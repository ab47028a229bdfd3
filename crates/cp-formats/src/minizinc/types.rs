//! The types of a model's outputs, and the arrays of integers and Booleans that each is made of.

use super::syntax;
use serde::Deserialize;
use serde_json::Value;

pub(super) enum Type {
    /// `form` ends the name of its predicate in `tallyfd_counted.mzn`.
    Plain {
        form: &'static str,
    },
    Array {
        dimensions: usize,
        member: Box<Type>,
    },
    /// A record, or a tuple, whose fields are called 1, 2 and so on.
    Fields(Vec<(String, Type)>),
    /// A float, a string or an annotation.
    Uncountable,
}

/// All that an output holds in one field, or the whole of an output with no fields.
pub(super) struct Part {
    /// A name that FlatZinc could have: `p_age` for `p.age`.
    pub(super) label: String,
    pub(super) form: &'static str,
    /// MiniZinc for the list of its index sets.
    pub(super) index_sets: String,
    /// MiniZinc for the list of its members.
    pub(super) members: String,
}

/// The way from an output to one of its parts.
#[derive(Clone, Default)]
struct Way {
    label: String,
    expression: String,
    /// For each array on the way, a name for its member, and the array.
    generators: Vec<(String, String)>,
    /// Those of the last array.
    index_sets: Vec<String>,
}

impl Type {
    /// The type that `--model-interface-only` gives. That leaves out the fields of a record or a
    /// tuple, for which it takes the type that the `.ozn` file has `declared`.
    pub(super) fn of(interface: &Value, declared: Option<&[&str]>) -> Self {
        #[derive(Deserialize, Default)]
        #[serde(default)]
        struct Interface {
            r#type: String,
            dim: usize,
            set: bool,
            optional: bool,
        }
        let Interface { r#type, dim, set, optional } =
            Interface::deserialize(interface).unwrap_or_default();
        if matches!(r#type.as_str(), "record" | "tuple") {
            return declared.map_or(Self::Uncountable, Self::parse);
        }
        let member = Self::plain(&r#type, set, optional);
        if dim == 0 { member } else { Self::Array { dimensions: dim, member: Box::new(member) } }
    }

    fn plain(base: &str, is_set: bool, is_optional: bool) -> Self {
        let form = match (base, is_set, is_optional) {
            ("int", false, false) => "int",
            ("bool", false, false) => "bool",
            ("int", false, true) => "opt_int",
            ("bool", false, true) => "opt_bool",
            ("int", true, false) => "set_int",
            _ => return Self::Uncountable,
        };
        Self::Plain { form }
    }

    fn parse(tokens: &[&str]) -> Self {
        match tokens {
            ["array", rest @ ..] => match syntax::split(rest, "of") {
                Some([["[", indices @ .., "]"], member]) => Self::Array {
                    dimensions: syntax::parts(indices, ",").count(),
                    member: Box::new(Self::parse(member)),
                },
                _ => Self::Uncountable,
            },
            ["record" | "tuple", "(", fields @ .., ")"] => {
                let field = |(tokens, number): (_, usize)| match syntax::split(tokens, ":") {
                    Some([kind, [name]]) => (name.to_string(), Self::parse(kind)),
                    _ => (number.to_string(), Self::parse(tokens)),
                };
                Self::Fields(syntax::parts(fields, ",").zip(1..).map(field).collect())
            }
            [before @ .., base] => {
                Self::plain(base, before.contains(&"set"), before.contains(&"opt"))
            }
            [] => Self::Uncountable,
        }
    }

    /// The parts of the output called `name`, and whether they are all that it holds.
    pub(super) fn parts(&self, name: &str) -> (Vec<Part>, bool) {
        let way = Way { label: name.into(), expression: format!("'{name}'"), ..Way::default() };
        let mut parts = Vec::new();
        let is_whole = self.add_parts(way, &mut parts);
        (parts, is_whole)
    }

    fn add_parts(&self, mut way: Way, parts: &mut Vec<Part>) -> bool {
        match self {
            Self::Uncountable => false,
            Self::Plain { form } => {
                parts.push(way.end(form));
                true
            }
            Self::Array { dimensions, member } => {
                let (array, each) = (way.expression, format!("tallyfd_{}", way.generators.len()));
                let index_set = |at| match dimensions {
                    1 => format!("tallyfd_numbers(index_set({array}))"),
                    _ => format!("tallyfd_numbers(index_set_{at}of{dimensions}({array}))"),
                };
                way.index_sets = (1..=*dimensions).map(index_set).collect();
                way.generators.push((each.clone(), array));
                member.add_parts(Way { expression: each, ..way }, parts)
            }
            Self::Fields(fields) => {
                let mut is_whole = true;
                for (field, kind) in fields {
                    let label = format!("{}_{}", way.label, field.trim_matches('\''));
                    let expression = format!("({}).{field}", way.expression);
                    is_whole &= kind.add_parts(Way { label, expression, ..way.clone() }, parts);
                }
                is_whole
            }
        }
    }
}

impl Way {
    fn end(self, form: &'static str) -> Part {
        let members = match self.generators.as_slice() {
            [] => format!("[{}]", self.expression),
            // A comprehension would turn a fixed variable into a constant, which no symmetry can move.
            [(each, array)] if *each == self.expression => format!("array1d({array})"),
            generators => {
                let each = generators.iter().map(|(each, array)| format!("{each} in {array}"));
                format!("[{} | {}]", self.expression, each.collect::<Vec<_>>().join(", "))
            }
        };
        let index_sets = match self.generators.len() {
            0 | 1 => format!("[{}]", self.index_sets.join(", ")),
            _ => format!("[1..length({members})]"),
        };
        let mut label = self.label.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if label.starts_with(|first: char| first.is_ascii_digit()) {
            label.insert(0, 'V');
        }
        Part { label, form, index_sets, members }
    }
}
