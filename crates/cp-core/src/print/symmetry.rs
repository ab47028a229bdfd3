//! Declared symmetries, as `%!` lines.

use super::Printer;
use crate::Symmetry;
use crate::model::Mapping;

impl Printer<'_> {
    pub(super) fn symmetry(&mut self, symmetry: &Symmetry) {
        self.put("%! symmetry(");
        match &symmetry.0 {
            Mapping::Variables { from, to } => {
                self.put("variables(");
                self.separated([from, to], ", ", |printer, vars| printer.var_list(vars));
            }
            Mapping::Values { vars, moves } => {
                self.put("values(");
                self.var_list(vars);
                self.put(", ");
                self.bracketed(moves, |printer, &(from, to)| {
                    printer.show(from);
                    printer.joined("-", to);
                });
            }
            Mapping::Interchangeable { vars, values } => {
                self.put("interchangeable(");
                self.var_list(vars);
                self.show(format_args!(", {values}"));
            }
            Mapping::Inverse(lists) => {
                self.put("inverse(");
                self.bracketed(lists, |printer, vars| printer.var_list(vars));
            }
            Mapping::Pairs(moves) => {
                self.put("pairs(");
                self.bracketed(moves, |printer, &(from, to)| {
                    printer.separated([from, to], "-", |printer, (var, value)| {
                        printer.var(var);
                        printer.joined(":", value);
                    });
                });
            }
        }
        self.end_line(")).");
    }
}
