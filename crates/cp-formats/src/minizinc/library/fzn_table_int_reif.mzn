include "tallyfd.mzn";

predicate fzn_table_int_reif(
  array[int] of var int: xs,
  array[int, int] of int: tuples,
  var bool: b
) =
  if length(xs) = 0 then b <-> card(index_set_1of2(tuples)) > 0
  else tallyfd_table_reif(xs, array1d(tuples), b) endif;
