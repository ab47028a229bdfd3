% Factors, whose product is a solution's weight. A combination that has no entry weighs 1.
% Each is marked `no_cse`, since a factor that is posted twice counts twice.

% With floats.

predicate tallyfd_weight(array[int] of var int: xs, array[int] of int: rows, array[int] of float: weights) :: no_cse;
predicate tallyfd_weight_reif(array[int] of var int: xs, array[int] of int: rows, array[int] of float: weights, var bool: b) =
  abort("weight is a factor, and cannot depend on a condition: weigh the condition's variable too");

predicate weight(array[int] of var int: xs, array[int, int] of int: rows, array[int] of float: weights) :: no_cse =
  assert(card(index_set_1of2(rows)) = length(weights) /\ (length(weights) = 0 \/ card(index_set_2of2(rows)) = length(xs)),
    "weight needs a row for each weight, and a column for each variable",
    tallyfd_weight(xs, array1d(rows), weights));

predicate weight(var int: x, array[int] of float: table) :: no_cse =
  tallyfd_weight([x], [i | i in index_set(table)], array1d(table));

predicate weight(var bool: x, array[int] of float: table) :: no_cse =
  assert(index_set(table) subset 0..1, "the weights of a Boolean have the indices 0..1: use array1d(0..1, ...)",
    tallyfd_weight([bool2int(x)], [i | i in index_set(table)], array1d(table)));

predicate weight(var int: x, var int: y, array[int, int] of float: table) :: no_cse =
  tallyfd_weight([x, y],
    [[i, j][k] | i in index_set_1of2(table), j in index_set_2of2(table), k in 1..2],
    array1d(table));

% With integers, which a float might round.

predicate tallyfd_weight_int(array[int] of var int: xs, array[int] of int: rows, array[int] of int: weights) :: no_cse;
predicate tallyfd_weight_int_reif(array[int] of var int: xs, array[int] of int: rows, array[int] of int: weights, var bool: b) =
  abort("weight is a factor, and cannot depend on a condition: weigh the condition's variable too");

predicate weight(array[int] of var int: xs, array[int, int] of int: rows, array[int] of int: weights) :: no_cse =
  assert(card(index_set_1of2(rows)) = length(weights) /\ (length(weights) = 0 \/ card(index_set_2of2(rows)) = length(xs)),
    "weight needs a row for each weight, and a column for each variable",
    tallyfd_weight_int(xs, array1d(rows), weights));

predicate weight(var int: x, array[int] of int: table) :: no_cse =
  tallyfd_weight_int([x], [i | i in index_set(table)], array1d(table));

predicate weight(var bool: x, array[int] of int: table) :: no_cse =
  assert(index_set(table) subset 0..1, "the weights of a Boolean have the indices 0..1: use array1d(0..1, ...)",
    tallyfd_weight_int([bool2int(x)], [i | i in index_set(table)], array1d(table)));

predicate weight(var int: x, var int: y, array[int, int] of int: table) :: no_cse =
  tallyfd_weight_int([x, y],
    [[i, j][k] | i in index_set_1of2(table), j in index_set_2of2(table), k in 1..2],
    array1d(table));
