include "tallyfd_graphs.mzn";

predicate fzn_dreachable(
  array[int] of $$N: from, array[int] of $$N: to,
  var $$N: r,
  array[$$N] of var bool: ns, array[int] of var bool: es
) =
  tallyfd_dreachable(
    tallyfd_from_one(from, ns), tallyfd_from_one(to, ns), ns, es, r + tallyfd_shift(ns)
  );
