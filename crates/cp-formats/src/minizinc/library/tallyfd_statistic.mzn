% Finds the variable that holds an expression, without requiring the expression to be defined:
% in `tallyfd_defined(k, tallyfd_evaluated(k, e))`, the Boolean is true just where `e` has a value.
include "tallyfd_names.mzn";

predicate tallyfd_value(int: place, var int: value);
predicate tallyfd_defined(int: place, var bool: is_defined);

function var bool: tallyfd_evaluated(int: place, var $$E: value) :: promise_total =
  let {
    constraint tallyfd_value(place, value);
    constraint tallyfd_name_values(show(place), enum_of(value));
  } in true;
