//! How users' names become Prolog variables.

/// Capitalises the first letter, turns anything but letters, digits and `_` into `_`, and puts
/// `V` before what still does not start as a variable does.
pub(super) fn prolog_variable(name: &str) -> String {
    let keeps = |c: char| c.is_alphabetic() || c.is_ascii_digit();
    let mut chars = name.chars().map(|c| if keeps(c) { c } else { '_' });
    let mut result = String::with_capacity(name.len());
    result.extend(
        chars.next().into_iter().flat_map(char::to_uppercase).filter(|&c| keeps(c) || c == '_'),
    );
    result.extend(chars);
    if result == "_" || !result.starts_with(|c: char| c == '_' || c.is_uppercase()) {
        result.insert(0, 'V');
    }
    result
}

/// What the members of a list are called before their index: `Qs` has `Q1`, `Q1s` has `Q1_1`.
pub(super) fn member_stem(list: &str) -> String {
    let stem = list.strip_suffix('s').unwrap_or(list);
    if stem.ends_with(|c: char| c.is_ascii_digit()) { format!("{stem}_") } else { stem.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_a_variable() {
        let cases = [("x", "X"), ("my var", "My_var"), ("2nd", "V2nd"), ("_", "V_"), ("", "V")];
        for (name, variable) in cases {
            assert_eq!(prolog_variable(name), variable);
        }
    }

    #[test]
    fn members_drop_the_plural() {
        assert_eq!(["Qs", "Q1s", "Next"].map(member_stem), ["Q", "Q1_", "Next"]);
    }
}
