% MiniZinc has none. This is breadth-first search from the first chosen node, a round at a time,
% so the nodes and edges determine every variable that it adds.
include "tallyfd_graphs.mzn";

predicate fzn_connected_reif(
  array[int] of $$N: from, array[int] of $$N: to,
  array[$$N] of var bool: ns, array[int] of var bool: es,
  var bool: b
) =
  let {
    array[int] of var bool: nodes = array1d(ns);
    array[int] of var bool: first =
      [nodes[n] /\ forall(m in 1..n - 1)(not nodes[m]) | n in index_set(nodes)];
    array[int] of var bool: reached = tallyfd_spread(
      tallyfd_from_one(from, ns), tallyfd_from_one(to, ns), array1d(es), first, length(ns) - 1
    );
  } in
  b <-> (
    exists(nodes) /\
    forall(e in index_set(es))(es[e] -> ns[from[e]] /\ ns[to[e]]) /\
    forall(n in index_set(nodes))(nodes[n] -> reached[n])
  );

function array[int] of var bool: tallyfd_spread(
  array[int] of int: from, array[int] of int: to, array[int] of var bool: es,
  array[int] of var bool: reached, int: rounds
) =
  if rounds <= 0 then reached else
    tallyfd_spread(from, to, es, [
      reached[n] \/ exists(e in index_set(es) where from[e] = n \/ to[e] = n)(
        es[e] /\ reached[from[e] + to[e] - n]
      )
      | n in index_set(reached)
    ], rounds - 1)
  endif;
