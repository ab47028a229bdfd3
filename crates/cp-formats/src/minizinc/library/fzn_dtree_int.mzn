include "tallyfd_graphs.mzn";

predicate fzn_dtree(
  int: N, int: E,
  array[int] of int: from, array[int] of int: to,
  var int: r,
  array[int] of var bool: ns, array[int] of var bool: es
) =
  tallyfd_away_from(r, to, ns, es) /\
  tallyfd_tree(from, to, ns, es);
