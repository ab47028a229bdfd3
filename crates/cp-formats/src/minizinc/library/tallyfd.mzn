% The constraints that tallyfd reads beside the standard ones. FlatZinc arrays are flat and
% start at 1, so these also take the index sets that flattening would lose.

predicate tallyfd_table(array[int] of var int: xs, array[int] of int: rows);

predicate tallyfd_table_reif(array[int] of var int: xs, array[int] of int: rows, var bool: b);

predicate tallyfd_circuit(array[int] of var int: xs, int: first);

predicate tallyfd_inverse(
  array[int] of var int: f,
  int: f_first,
  array[int] of var int: g,
  int: g_first
);

predicate tallyfd_cumulative(
  array[int] of var int: start,
  array[int] of var int: duration,
  array[int] of var int: resource,
  var int: capacity
);

predicate tallyfd_regular(
  array[int] of var int: xs,
  int: states,
  set of int: symbols,
  array[int] of int: next,
  int: start,
  set of int: accepting
);

predicate tallyfd_regular_nfa(
  array[int] of var int: xs,
  int: states,
  set of int: symbols,
  array[int] of set of int: next,
  int: start,
  set of int: accepting
);

function int: tallyfd_first_index(array[int] of var int: xs) =
  if length(xs) = 0 then 1 else min(index_set(xs)) endif;
