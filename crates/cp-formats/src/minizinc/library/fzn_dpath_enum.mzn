include "tallyfd_graphs.mzn";

predicate fzn_dpath(
  array[int] of $$N: from, array[int] of $$N: to,
  var $$N: s, var $$N: t,
  array[$$N] of var bool: ns, array[int] of var bool: es
) =
  tallyfd_away_from(s, to, ns, es) /\
  tallyfd_path(
    tallyfd_from_one(from, ns), tallyfd_from_one(to, ns), ns, es,
    s + tallyfd_shift(ns), t + tallyfd_shift(ns)
  );
