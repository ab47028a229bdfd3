//! A model, with what the reader that made it knows about it.

use crate::expressions;
use crate::failure::Result;
use cp_core::Model;
use cp_formats::cnf::Cnf;
use cp_formats::flatzinc::{Cell, FlatZinc};
use cp_formats::minizinc::MiniZinc;
use cp_formats::prolog::Program;
use cp_models::Instance;
use cp_output::draw::Names;
use std::slice;

/// A model, with whatever its source knows about presenting it.
pub(crate) enum Source {
    BuiltIn(Instance),
    Text(Model),
    Cnf(Cnf),
    Prolog(Program),
    FlatZinc(FlatZinc),
    MiniZinc(Box<MiniZinc>),
    Uai(cp_formats::uai::Network),
    /// What a log was begun with, which an upgrade has since changed.
    Logged(Vec<Model>),
}

impl Source {
    /// The [alternatives](cp_core::Alternatives) that it is the sum of. There is at least one.
    pub(crate) fn models(&self) -> &[Model] {
        match self {
            Self::BuiltIn(instance) => slice::from_ref(instance.model()),
            Self::Text(model) => slice::from_ref(model),
            Self::Cnf(cnf) => slice::from_ref(cnf.model()),
            Self::Prolog(program) => program.models(),
            Self::FlatZinc(flatzinc) => slice::from_ref(flatzinc.model()),
            Self::MiniZinc(minizinc) => slice::from_ref(minizinc.model()),
            Self::Uai(network) => slice::from_ref(network.model()),
            Self::Logged(models) => models,
        }
    }

    pub(crate) fn has_objective(&self) -> bool {
        match self {
            Self::Prolog(program) => program.has_objective(),
            _ => self.models()[0].has_objective(),
        }
    }

    pub(crate) fn minizinc(&self) -> Option<&MiniZinc> {
        if let Self::MiniZinc(minizinc) = self { Some(minizinc) } else { None }
    }

    /// Whether its totals are decimals even without `--float`.
    pub(crate) fn implies_float(&self) -> bool {
        matches!(self, Self::Uai(_))
    }

    /// The variables as a FlatZinc or MiniZinc file declares them.
    pub(crate) fn cells(&self) -> Option<Vec<Cell>> {
        match self {
            Self::FlatZinc(flatzinc) => Some(flatzinc.cells()),
            Self::MiniZinc(minizinc) => Some(minizinc.cells()),
            _ => None,
        }
    }

    /// What a picture calls the values of enums.
    pub(crate) fn names(&self) -> Names {
        let mut all = Names::default();
        let Some(minizinc) = self.minizinc() else { return all };
        for cell in minizinc.cells() {
            let Some(names) = minizinc.value_names(&cell) else { continue };
            let mut array = cell.output;
            array.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            all.insert(array, names);
            all.insert(cell.name, names);
        }
        all
    }

    /// The source with the constraints of `--assume` posted, unless its reader has done that.
    pub(crate) fn assuming(mut self, assumptions: &[String]) -> Result<Self> {
        let model = match &mut self {
            Self::BuiltIn(instance) => instance.model_mut(),
            Self::Text(model) => model,
            Self::Cnf(cnf) => cnf.model_mut(),
            Self::Uai(network) => network.model_mut(),
            Self::FlatZinc(flatzinc) => flatzinc.model_mut(),
            Self::Prolog(_) | Self::MiniZinc(_) | Self::Logged(_) => return Ok(self),
        };
        expressions::assume(slice::from_mut(model), assumptions)?;
        Ok(self)
    }

    pub(crate) fn has_weights(&self) -> bool {
        self.models().iter().any(Model::has_weights)
    }

    pub(crate) fn instance(&self) -> Option<&Instance> {
        if let Self::BuiltIn(instance) = self { Some(instance) } else { None }
    }
}
