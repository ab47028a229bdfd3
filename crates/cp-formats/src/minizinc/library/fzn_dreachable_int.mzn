include "tallyfd_graphs.mzn";

predicate fzn_dreachable(
  int: N, int: E,
  array[int] of int: from, array[int] of int: to,
  var int: r,
  array[int] of var bool: ns, array[int] of var bool: es
) =
  tallyfd_dreachable(from, to, ns, es, r);
