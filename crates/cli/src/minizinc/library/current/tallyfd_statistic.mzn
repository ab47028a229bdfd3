% Finds the variable that holds an expression, without requiring the expression to be defined:
% `tallyfd_defined(tallyfd_evaluated(e))` has a true argument just where `e` has a value.

predicate tallyfd_value(var int: value);
predicate tallyfd_defined(var bool: is_defined);

function var bool: tallyfd_evaluated(var int: value) :: promise_total =
  let { constraint tallyfd_value(value) } in true;
