% Tells tallyfd what the values of an enum are called. `owner` is a variable or an expression.

predicate tallyfd_name(string: owner, int: value, string: name);

% `values` is the whole type, which has no bounds if it is `int`. An absent value is counted as 0.
predicate tallyfd_name_values(string: owner, set of $$E: values) =
  if values != {} /\ min(values) > -infinity then
    tallyfd_name(owner, 0, "<>") /\
    forall(value in values)(tallyfd_name(owner, value, show(value)))
  endif;
