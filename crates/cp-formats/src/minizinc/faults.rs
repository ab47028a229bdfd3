//! What releases of MiniZinc flatten wrongly, and the cure for each fault.
//!
//! A cure gives the compiler further definitions, or edited copies of its own library, that steer
//! it round the faulty code. A model that needs a cure and cannot have it is refused.

use super::compiler::{Compiled, Compiler};
use super::installation::Version;
use super::membership::{self, Variables};
use super::sources::Sources;
use super::syntax::{self, Declaration};
use super::{Result, lets, origins, uncached};
use crate::LoadError;

const INTERNAL: &str = "stdlib/stdlib_internal.mzn";
const COMPARISONS: &str = "stdlib/stdlib_compare.mzn";
const LOGIC: &str = "stdlib/stdlib_logic.mzn";
const MATH: &str = "stdlib/stdlib_math.mzn";
const OPTIONS: &str = "stdlib/stdlib_opt.mzn";

/// The operator that means `pow`, as the name of a function.
pub(super) const POWER: &str = "'^'";

/// Later than any release, for a fault that 2.10 still has.
const UNMENDED: Version = Version([u32::MAX; 3]);

struct Fault {
    /// What is flattened wrongly. It completes "MiniZinc 2.6.4 miscounts".
    construct: &'static str,
    /// The first release without the fault.
    mended: Version,
    /// Whether the model may have the construct.
    is_present: fn(&Evidence<'_>) -> bool,
    cure: Option<fn(&mut Compiler<'_>, &Sources) -> Result<()>>,
}

struct Evidence<'a> {
    tokens: &'a [&'a str],
    /// Empty until the model has been compiled once.
    compiled: &'a Compiled,
}

const FAULTS: [Fault; 13] = [
    // The second call of a predicate on the same variable requires its argument to be defined. So
    // each possibly undefined value gets a variable of its own.
    Fault {
        construct: "a test that is made twice on a value that may be undefined",
        mended: Version([2, 7, 1]),
        is_present: |_| true,
        cure: Some(|compiler, _| {
            const PARTIAL: &str = "element element_mt div div_mt mod mod_mt pow pow_mt \
                pow_fixed_mt absent occurs";
            let is_partial = |one: &Declaration| PARTIAL.split(' ').any(|name| name == one.name);
            let mut files = [INTERNAL, MATH, OPTIONS].into_iter();
            files.try_for_each(|file| compiler.edit(file, |text| uncached::calls(text, is_partial)))
        }),
    },
    Fault {
        construct: "a predicate that is called twice on a function that may be undefined",
        mended: Version([2, 7, 1]),
        is_present: |model| model.mentions(&["predicate"]) && model.mentions(&["function", "let"]),
        cure: Some(|compiler, sources| {
            sources.hand_to(compiler, |text| uncached::calls(text, uncached::is_harmless))
        }),
    },
    // The optimiser draws no conclusions from a Boolean that it fixes by an equation with a
    // constant, and may later overwrite it.
    Fault {
        construct: "`xor` or `<->` with a constant",
        mended: Version([2, 8, 0]),
        is_present: may_equate_a_boolean_constant,
        cure: Some(|compiler, _| {
            if compiler.probe(&["-O0"])?.contains("bool_eq_reif(") {
                compiler.add("-O0");
            }
            Ok(())
        }),
    },
    Fault {
        construct: "optional (`opt`) variables",
        mended: Version([2, 7, 0]),
        is_present: |model| model.mentions(&["opt"]),
        cure: Some(|compiler, _| {
            compiler.edit(OPTIONS, |text| {
                text.replace("= deopt_internal_int(x, b)", "= tallyfd_deopt(x)")
            })?;
            compiler.include("tallyfd_options", include_str!("cures/options.mzn"))
        }),
    },
    Fault {
        construct: "an optional (`opt`) variable whose domain is empty",
        mended: Version([2, 7, 0]),
        is_present: has_empty_option,
        cure: None,
    },
    Fault {
        construct: "the negation of `<`, `<=`, `/\\` and the like on optional (`opt`) operands, as on \
            the left of `->`",
        mended: UNMENDED,
        is_present: |model| model.mentions(&["opt"]) && !model.compiled.fzn.is_empty(),
        cure: Some(|compiler, _| {
            let marked = |name: &str, text: &str| {
                let definition = if name == LOGIC { include_str!("cures/marked.mzn") } else { "" };
                uncached::marked_operators(text) + definition
            };
            let fzn =
                compiler.probe_edited(&["-g", "--keep-paths"], &[COMPARISONS, LOGIC], marked)?;
            match fzn.split("mzn_path(").find_map(origins::negated_weak_operator) {
                Some(place) => Err(LoadError::Input(format!(
                    "Here it is at {place}. Write it with `occurs` and `deopt` instead."
                ))),
                None => Ok(()),
            }
        }),
    },
    Fault {
        construct: "a power with a negative exponent",
        mended: Version([2, 7, 1]),
        is_present: |model| model.mentions(&["pow", "^"]),
        cure: Some(|compiler, sources| {
            sources.hand_to(compiler, powers_by_operator)?;
            compiler.include_first("tallyfd_power", include_str!("cures/power.mzn"))?;
            // The stand-in for a base of 0 is 1, and a base of -1 is no base of 1.
            compiler.edit(INTERNAL, |text| text.replace(": nx = if x", " union {1}: nx = if x"))?;
            compiler.edit(MATH, |text| {
                text.replace("not (0 in dom(x)) /\\ y < 0 then", "lb(x) > 0 /\\ y < 0 then")
                    .replace("if ub(y) < 0 then", "if lb(x) > 0 /\\ ub(y) < 0 then")
                    .replace("y >= 0 then\n    pow_f", "y >= 0 \\/ not (0 in dom(x)) then pow_f")
            })
        }),
    },
    // The FlatZinc cannot tell, since the value is gone if its bounds decide the comparison.
    Fault {
        construct: "the product of a constant and a value that may be undefined",
        mended: Version([2, 8, 3]),
        is_present: |model| model.mentions(&["*"]),
        cure: Some(|compiler, _| {
            compiler.include("tallyfd_product", include_str!("cures/product.mzn"))
        }),
    },
    Fault {
        construct: "`in` or `subset` on a value that may be undefined",
        mended: UNMENDED,
        is_present: |model| {
            membership::doubtful(model.tokens, &Variables::of(model.tokens)).next().is_some()
        },
        cure: Some(|compiler, sources| {
            let variables = Variables::of(&sources.tokens());
            sources.hand_to(compiler, |text| membership::wrap(text, &variables))
        }),
    },
    Fault {
        construct: "the difference of a value and itself, as in `a[i] - a[i]`, where the value may be undefined. Write 0 instead",
        mended: UNMENDED,
        is_present: subtracts_a_partial_value_from_itself,
        cure: None,
    },
    Fault {
        construct: "`forall` or `exists` of a `let` that has a constraint",
        mended: UNMENDED,
        is_present: |model| lets::quantified(model.tokens).next().is_some(),
        cure: Some(|compiler, sources| sources.hand_to(compiler, lets::hoist)),
    },
    Fault {
        construct: "the negation of a `let` that has a constraint",
        mended: Version([2, 8, 5]),
        is_present: |model| {
            lets::negated(model.tokens, &Variables::of(model.tokens)).next().is_some()
        },
        cure: Some(|compiler, sources| {
            compiler.include("tallyfd_lets", lets::DEFINITION)?;
            let variables = Variables::of(&sources.tokens());
            sources.hand_to(compiler, |text| lets::wrap(text, &variables))
        }),
    },
    Fault {
        construct: "a Boolean that is equated with the negation of a global or set constraint",
        mended: Version([2, 8, 5]),
        is_present: equates_a_negation,
        cure: Some(|compiler, _| {
            compiler.include("tallyfd_negation", include_str!("cures/negation.mzn"))
        }),
    },
];

/// Compiles the model, with a cure for each fault that this MiniZinc has and the model may meet.
/// `definitions` are the data that is given beside the `sources`.
pub(super) fn compile(
    compiler: &mut Compiler<'_>,
    sources: &Sources,
    definitions: &[String],
) -> Result<Compiled> {
    let texts = sources.texts().chain(definitions.iter().map(String::as_str));
    let (version, tokens) = (compiler.version, syntax::joined(texts));
    let mut untreated: Vec<_> = FAULTS.iter().filter(|fault| version < fault.mended).collect();
    let mut compiled = None;
    loop {
        let nothing = Compiled::default();
        let evidence =
            Evidence { tokens: &tokens, compiled: compiled.as_ref().unwrap_or(&nothing) };
        let present: Vec<_> = untreated.extract_if(.., |one| (one.is_present)(&evidence)).collect();
        if present.is_empty()
            && let Some(compiled) = compiled
        {
            return Ok(compiled);
        }
        let revision = compiler.revision;
        for fault in present {
            let cure = fault.cure.ok_or_else(|| fault.refusal(version, ""))?;
            cure(compiler, sources).map_err(|error| match error {
                LoadError::Input(cause) => fault.refusal(version, &format!("\n{cause}")),
                other => other,
            })?;
        }
        if compiled.is_none() || compiler.revision != revision {
            compiled = Some(compiler.compile()?);
        }
    }
}

impl Fault {
    fn refusal(&self, version: Version, detail: &str) -> LoadError {
        let Self { construct, mended, .. } = self;
        let advice = match *mended {
            UNMENDED => String::new(),
            _ => format!(" MiniZinc {mended} mends this: see https://www.minizinc.org"),
        };
        LoadError::Input(format!("MiniZinc {version} miscounts {construct}.{advice}{detail}"))
    }
}

impl Evidence<'_> {
    fn mentions(&self, words: &[&str]) -> bool {
        self.tokens.iter().any(|token| words.contains(token))
    }
}

/// No definition can replace the compiler's own `pow` in a parameter's value, but one can replace `^`.
fn powers_by_operator(text: &str) -> String {
    let tokens = syntax::tokens(text);
    let calls = tokens.windows(2).filter(|two| *two == ["pow", "("]);
    syntax::edited(text, calls.map(|two| (two[0], POWER.into())))
}

/// Whether a Boolean variable and a Boolean constant may meet in an equation.
fn may_equate_a_boolean_constant(model: &Evidence<'_>) -> bool {
    let has_parameter = model.tokens.windows(2).any(|two| two[1] == "bool" && two[0] != "var");
    let is_equated = |two: &[&str]| {
        matches!(
            two,
            ["true" | "false", "=" | "==" | "!=" | "<->"]
                | ["=" | "==" | "!=" | "<->", "true" | "false"]
        )
    };
    let has_constant = has_parameter || model.tokens.windows(2).any(is_equated);
    (has_constant || model.mentions(&["xor"])) && !model.compiled.fzn.is_empty()
}

/// MiniZinc takes it for a contradiction, and names the declaration.
fn has_empty_option(model: &Evidence<'_>) -> bool {
    let Some((_, place)) = model.compiled.messages.split_once("domain is empty") else {
        return false;
    };
    let name = place.rsplit("declaration for '").next().and_then(|rest| rest.split('\'').next());
    let mut declared = syntax::items(model.tokens).filter_map(Declaration::of);
    match declared.find(|one| Some(one.name) == name) {
        Some(declaration) => declaration.kind.contains(&"opt"),
        None => model.mentions(&["opt"]),
    }
}

/// Whether some `-` stands between two copies of an access to an array, a quotient or a power.
fn subtracts_a_partial_value_from_itself(model: &Evidence<'_>) -> bool {
    const LONGEST: usize = 64;
    let is_partial = |run: &[&str]| {
        let sign = run.iter().position(|token| matches!(*token, "[" | "div" | "mod" | "pow" | "^"));
        sign.is_some_and(|at| {
            run[at + 1..].iter().any(|token| token.starts_with(char::is_alphabetic))
        })
    };
    let is_whole = |run: &[&str]| {
        let count = |marks: [&str; 2]| run.iter().filter(|token| marks.contains(token)).count();
        count(["(", "["]) == count([")", "]"]) && !matches!(run[0], "[" | "-" | "+" | "*")
    };
    let tokens = model.tokens;
    (0..tokens.len()).filter(|&at| tokens[at] == "-").any(|at| {
        (3..=at.min(LONGEST)).any(|len| {
            let run = &tokens[at - len..at];
            tokens[at + 1..].starts_with(run) && is_partial(run) && is_whole(run) && {
                // With a factor beside it, a copy may be only part of another term.
                let sides = [(at - len).checked_sub(1), Some(at + 1 + len)];
                let mut beside = sides.into_iter().flatten().filter_map(|place| tokens.get(place));
                !beside.any(|token| matches!(*token, "*" | "div" | "mod" | "^" | "[" | "." | "-"))
            }
        })
    })
}

/// Whether `not (..)` or `not p(..)` may be a whole side of an equivalence, or of a definition.
fn equates_a_negation(model: &Evidence<'_>) -> bool {
    let is_equated = |item: &[&str]| {
        (0..item.len()).any(|at| {
            let has_operands = item[at] == "not" && item[at..].iter().take(3).any(|it| *it == "(");
            let before = item[..at].iter().rfind(|token| **token != "(");
            has_operands
                && (matches!(before, Some(&("=" | "==" | "<->" | "then" | "else" | "in")))
                    || item[at..].iter().any(|token| matches!(*token, "<->" | "=" | "==")))
        })
    };
    model.mentions(&["include", "set", "xorall", "iffall"])
        && syntax::items(model.tokens).any(is_equated)
}
