include "tallyfd_graphs.mzn";

predicate fzn_dconnected(
  array[int] of $$N: from, array[int] of $$N: to,
  array[$$N] of var bool: ns, array[int] of var bool: es
) =
  tallyfd_dconnected(tallyfd_from_one(from, ns), tallyfd_from_one(to, ns), ns, es);
