//! What every layer uses: numbers, sets of them, errors and options.

mod bitwise;
mod cliques;
mod combinations;
pub(crate) mod costs;
mod count;
mod domain;
mod error;
mod fraction;
mod interval;
mod key;
mod labeling;
pub(crate) mod memory;
mod operator;
mod options;
mod settings;
mod stop;
mod union_find;

pub(crate) use bitwise::bitwise;
pub(crate) use cliques::cliques;
pub(crate) use combinations::all_choices;
pub use combinations::pairs;
pub use count::Count;
pub use domain::Domain;
pub use error::{Error, Result};
pub use fraction::Fraction;
pub(crate) use interval::Interval;
pub(crate) use key::Key;
pub use labeling::{Branching, Labeling, Selection, ValueOrder};
pub(crate) use operator::Operator;
pub use operator::Relation;
pub use options::{Method, Simd, Stats, Strategy};
pub(crate) use settings::Settings;
pub use settings::Snapshots;
pub use stop::Cancel;
pub(crate) use stop::Stop;
pub(crate) use union_find::UnionFind;
