% The standard one adds a root, which every count would have to look for.
include "tallyfd_graphs.mzn";

predicate fzn_steiner(
  int: N, int: E,
  array[int] of int: from, array[int] of int: to, array[int] of int: w,
  array[int] of var bool: ns, array[int] of var bool: es,
  var int: K
) =
  tallyfd_tree(from, to, ns, es) /\ K = sum(e in 1..E)(es[e] * w[e]);
