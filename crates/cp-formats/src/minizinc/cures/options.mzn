% The standard library asks for the value together with whether it occurs. Once that is fixed, the
% question looks new, and gets a second variable.
function var int: tallyfd_deopt(var opt int: x) :: promise_total =
  deopt_internal_int(x, occurs_internal_int(x));

% The compiler calls this for `!=` and for a negated `=`, and crashes without it.
predicate bool_xor(var opt bool: a, var opt bool: b) =
  (occurs(a) xor occurs(b)) \/ (occurs(a) /\ (deopt(a) xor deopt(b)));
