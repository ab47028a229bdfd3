//! The `c p weight` lines, with the defaults and the warnings that the competition asks for.

use super::lines::Formula;
use crate::ReadError;
use cp_core::Fraction;
use std::collections::BTreeMap;

/// For each variable that has a weight other than 1, the weights of false and of true.
pub(super) fn complete(formula: &mut Formula) -> Result<Vec<(usize, [Fraction; 2])>, ReadError> {
    let mut given = BTreeMap::new();
    for &line in &formula.weights {
        let (literal, weight) = parse(formula, line)?;
        if given.get(&literal).is_some_and(|(earlier, _)| *earlier != weight) {
            return Err(formula.fault(line, format!("{literal} already has another weight")));
        }
        given.insert(literal, (weight, line));
    }
    let (mut pairs, mut lone, mut zero, mut heavy) = (Vec::new(), None, None, None);
    for (&literal, (weight, line)) in &given {
        let other = match given.get(&-literal) {
            Some(_) if literal < 0 => continue,
            Some((other, _)) => other.clone(),
            None if weight.is_zero() || *weight >= Fraction::ONE => {
                let cause = format!(
                    "give the weight of {} too: only a weight above 0 and below 1 leaves the \
                     rest to its negation",
                    -literal
                );
                return Err(formula.fault(line, cause));
            }
            None => {
                let rest = Fraction::ONE + Fraction::from(-1) * weight;
                lone.get_or_insert_with(|| {
                    format!(
                        "a lone weight leaves the rest to its negation: {} weighs {rest}",
                        -literal
                    )
                });
                rest
            }
        };
        if *weight == 1 && other == 1 {
            continue;
        }
        if let Some(kind) = formula.kind.filter(|kind| !kind.weighted) {
            let weighted = super::Kind { weighted: true, ..kind }.name();
            let cause = format!("`c t {}` has no weights: for these, say {weighted}", kind.name());
            return Err(formula.fault(line, cause));
        }
        if weight.is_zero() || other.is_zero() {
            zero.get_or_insert(if weight.is_zero() { literal } else { -literal });
        }
        if other.clone() + weight > Fraction::ONE {
            heavy.get_or_insert(literal);
        }
        let pair = if literal > 0 { [other, weight.clone()] } else { [weight.clone(), other] };
        pairs.push((literal.unsigned_abs() as usize, pair));
    }
    let zero = zero.map(|literal| format!("the literal {literal} weighs 0"));
    let heavy = heavy.map(|x| format!("the weights of {x} and {} add up to more than 1", -x));
    formula.warnings.extend([lone, zero, heavy].into_iter().flatten());
    pairs.sort_unstable_by_key(|pair| pair.0);
    Ok(pairs)
}

fn parse(formula: &Formula, line: &str) -> Result<(i32, Fraction), ReadError> {
    let words: Vec<_> = line.split_whitespace().collect();
    let ([literal, text] | [literal, text, "0"]) = words[..] else {
        return Err(formula.fault(line, "expected a literal, its weight, and 0"));
    };
    let weight = text.parse::<Fraction>().map_err(|error| formula.fault(text, error.to_string()));
    match (formula.literal(literal)?, weight?) {
        (0, _) => Err(formula.fault(literal, "there is no variable 0")),
        (_, weight) if weight.is_negative() => {
            Err(formula.fault(text, "negative weights are not supported"))
        }
        weighted => Ok(weighted),
    }
}
