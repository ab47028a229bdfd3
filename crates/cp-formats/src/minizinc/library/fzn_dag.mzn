include "tallyfd_graphs.mzn";

% As in MiniZinc's own definition, a chosen edge needs only the node that it enters.
predicate fzn_dag(
  array[int] of $$N: from, array[int] of $$N: to,
  array[$$N] of var bool: ns, array[int] of var bool: es
) =
  forall(e in index_set(es))(es[e] -> ns[to[e]]) /\
  tallyfd_dag(tallyfd_from_one(from, ns), tallyfd_from_one(to, ns), [true | n in ns], es);
