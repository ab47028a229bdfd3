include "tallyfd.mzn";

predicate fzn_table_bool_reif(
  array[int] of var bool: xs,
  array[int, int] of bool: tuples,
  var bool: b
) =
  if length(xs) = 0 then b <-> card(index_set_1of2(tuples)) > 0
  else tallyfd_table_reif(xs, array1d(tuples), b) endif;
