% Says which variables a count is over, where the output variables of the FlatZinc would not.
% A single variable has no index sets.
predicate tallyfd_counted(string: name, array[int] of set of int: indices, array[int] of var int: xs);
predicate tallyfd_counted_bool(string: name, array[int] of set of int: indices, array[int] of var bool: xs);
