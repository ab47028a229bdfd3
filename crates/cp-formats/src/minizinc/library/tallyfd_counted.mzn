% Says which variables a count is over, where the output variables of the FlatZinc would not.
% `dims` has an array's index sets, and nothing for a single variable.

predicate tallyfd_counted_int(string: name, array[int] of set of int: dims, array[int] of var int: xs);

predicate tallyfd_counted_bool(string: name, array[int] of set of int: dims, array[int] of var bool: xs);

predicate tallyfd_counted_set_int(
  string: name,
  array[int] of set of int: dims,
  array[int] of var set of int: xs
) =
  let {
    set of int: members = array_union([ub(x) | x in xs]);
    set of int: span = if card(members) = 0 then {} else min(members)..max(members) endif;
  } in tallyfd_counted_bool(name, dims ++ [span], [member in x | x in xs, member in span]);

% An absent value has many encodings, so it is counted as 0 or false.
predicate tallyfd_counted_opt_int(
  string: name,
  array[int] of set of int: dims,
  array[int] of var opt int: xs
) =
  tallyfd_counted_bool(name ++ "_occurs", dims, [occurs(x) | x in xs]) /\
  tallyfd_counted_int(name, dims, [if occurs(x) then deopt(x) else 0 endif | x in xs]);

predicate tallyfd_counted_opt_bool(
  string: name,
  array[int] of set of int: dims,
  array[int] of var opt bool: xs
) =
  tallyfd_counted_bool(name ++ "_occurs", dims, [occurs(x) | x in xs]) /\
  tallyfd_counted_bool(name, dims, [if occurs(x) then deopt(x) else false endif | x in xs]);

% Sets of different enums cannot share an array.
function set of int: tallyfd_numbers(set of int: members) = members;
