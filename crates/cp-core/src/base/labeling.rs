//! Labeling options: which variable to try next, and which of its values.

use crate::Error;
use std::fmt;
use std::str::FromStr;

macro_rules! options {
    ($(#[$doc:meta])* $kind:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[$about])* $variant,)*
        }

        impl $kind {
            const WORDS: &[(Self, &str)] = &[$((Self::$variant, $word)),*];

            pub(crate) fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }
    };
}

options! {
    /// Which variable is labelled next. Ties go to the leftmost.
    Selection {
        /// The first that is not fixed.
        #[default]
        Leftmost = "leftmost",
        /// The one with the fewest values.
        FirstFail = "ff",
        /// The one with the fewest values, and of those the one in the most constraints.
        FirstFailConstrained = "ffc",
        /// The one with the lowest lower bound.
        Min = "min",
        /// The one with the highest upper bound.
        Max = "max",
        /// The one with the fewest values for the failures that its constraints have caused.
        DomWdeg = "dom_wdeg",
        /// The one with the most values.
        AntiFirstFail = "anti_ff",
        /// The one in the most constraints.
        Occurrence = "occurrence",
        /// The one with the largest gap between its two lowest values.
        MaxRegret = "max_regret",
        /// The next in an order that the seed decides.
        Random = "random_variable",
    }
}

options! {
    /// In which order a variable's values are tried.
    ValueOrder {
        /// Ascending.
        #[default]
        Up = "up",
        /// Descending.
        Down = "down",
        /// From the middle outwards.
        Middle = "middle",
        /// The median of the values left first.
        Median = "median",
        /// In an order that the seed decides.
        Random = "random",
    }
}

options! {
    /// How a choice splits the search.
    Branching {
        /// `X #= V`, or else `X #\= V`.
        #[default]
        Step = "step",
        /// One branch for each value.
        Enumerate = "enum",
        /// One half of the domain, or else the other.
        Bisect = "bisect",
    }
}

/// Options of `labeling/2`. Those left unset mean `leftmost`, `up` and `step`.
///
/// ```
/// use cp_core::{Labeling, Selection, ValueOrder};
/// let labeling = Labeling::new().select(Selection::FirstFail).order(ValueOrder::Down);
/// assert_eq!("ff,down".parse(), Ok(labeling));
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Labeling {
    pub(crate) selection: Option<Selection>,
    pub(crate) order: Option<ValueOrder>,
    pub(crate) branching: Option<Branching>,
    /// The last one given to `random_variable(Seed)` or `random_value(Seed)`.
    pub(crate) seed: Option<i64>,
}

impl Labeling {
    /// No option set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets which variable is labelled next.
    pub fn select(self, selection: Selection) -> Self {
        Self { selection: Some(selection), ..self }
    }

    /// Sets the order of values.
    pub fn order(self, order: ValueOrder) -> Self {
        Self { order: Some(order), ..self }
    }

    /// Sets how a choice splits the search.
    pub fn branch(self, branching: Branching) -> Self {
        Self { branching: Some(branching), ..self }
    }

    /// These options, with those left unset taken from `fallback`.
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            selection: self.selection.or(fallback.selection),
            order: self.order.or(fallback.order),
            branching: self.branching.or(fallback.branching),
            seed: self.seed.or(fallback.seed),
        }
    }
}

/// Sets `slot` if `word` is an option of its kind, and says whether it was.
fn take<T: Copy + PartialEq>(
    slot: &mut Option<T>,
    words: &[(T, &str)],
    word: &str,
) -> Result<bool, Error> {
    let Some(&(option, _)) = words.iter().find(|known| known.1 == word) else { return Ok(false) };
    match words.iter().find(|known| Some(known.0) == *slot && known.0 != option) {
        Some((_, earlier)) => Err(Error::Invalid(format!(
            "the labeling options {earlier} and {word} contradict each other"
        ))),
        None => {
            *slot = Some(option);
            Ok(true)
        }
    }
}

/// Prolog's `random_variable(Seed)` or `random_value(Seed)`, as our word and the seed.
fn seeded(option: &str) -> Option<(&str, i64)> {
    let (name, seed) = option.strip_suffix(')')?.split_once('(')?;
    let word = match name {
        "random_variable" => Selection::Random.word(),
        "random_value" => ValueOrder::Random.word(),
        _ => return None,
    };
    Some((word, seed.trim().parse().ok()?))
}

/// Reads options separated by commas, such as `ff,down`.
impl FromStr for Labeling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut labeling = Self::new();
        for word in text.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let (word, seed) = seeded(word).map_or((word, None), |(word, seed)| (word, Some(seed)));
            labeling.seed = seed.or(labeling.seed);
            let known = take(&mut labeling.selection, Selection::WORDS, word)?
                || take(&mut labeling.order, ValueOrder::WORDS, word)?
                || take(&mut labeling.branching, Branching::WORDS, word)?;
            if !known {
                let mut words: Vec<_> = Selection::WORDS.iter().map(|known| known.1).collect();
                words.extend(ValueOrder::WORDS.iter().map(|known| known.1));
                words.extend(Branching::WORDS.iter().map(|known| known.1));
                let words = words.join(", ");
                return Err(Error::Invalid(format!(
                    "{word} is no labeling option; those are {words}"
                )));
            }
        }
        Ok(labeling)
    }
}

/// Prints the options that are set, separated by commas.
impl fmt::Display for Labeling {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [
            self.selection.map(Selection::word),
            self.order.map(ValueOrder::word),
            self.branching.map(Branching::word),
        ];
        let spelled = words.into_iter().flatten().map(|word| match (word, self.seed) {
            ("random_variable", Some(seed)) => format!("random_variable({seed})"),
            ("random", Some(seed)) => format!("random_value({seed})"),
            _ => word.to_owned(),
        });
        out.write_str(&spelled.collect::<Vec<_>>().join(","))
    }
}
