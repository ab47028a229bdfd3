% The constraints on graphs that tallyfd reads. Nodes count from 1.

predicate tallyfd_subcircuit(array[int] of var int: xs, int: first);

predicate tallyfd_connected(
  array[int] of int: from,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es
);

predicate tallyfd_tree(
  array[int] of int: from,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es
);

predicate tallyfd_path(
  array[int] of int: from,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es,
  var int: s,
  var int: t
);

predicate tallyfd_connected_reif(
  array[int] of int: from,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es,
  var bool: b
);

% In these three, edges are directed.
predicate tallyfd_dag(
  array[int] of int: from,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es
);

predicate tallyfd_dconnected(
  array[int] of int: from,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es
);

predicate tallyfd_dreachable(
  array[int] of int: from,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es,
  var int: r
);

% What makes an index of ns count from 1.
function int: tallyfd_shift(array[int] of var bool: ns) =
  if length(ns) = 0 then 0 else 1 - min(index_set(ns)) endif;

function array[int] of int: tallyfd_from_one(array[int] of int: ends, array[int] of var bool: ns) =
  let { int: shift = tallyfd_shift(ns) } in [end + shift | end in ends];

% One chosen edge enters each chosen node but r. That directs a tree away from r.
predicate tallyfd_away_from(
  var int: r,
  array[int] of int: to,
  array[int] of var bool: ns,
  array[int] of var bool: es
) =
  forall(n in index_set(ns))(sum(e in index_set(to) where to[e] = n)(es[e]) + (r = n) = ns[n]);
