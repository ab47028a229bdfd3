include "tallyfd_graphs.mzn";

predicate fzn_connected_reif(
  array[int] of $$N: from, array[int] of $$N: to,
  array[$$N] of var bool: ns, array[int] of var bool: es,
  var bool: b
) =
  tallyfd_connected_reif(tallyfd_from_one(from, ns), tallyfd_from_one(to, ns), ns, es, b);
