% Strong tournaments of n players
include "globals.mzn";
int: n;
array[int] of int: from = [i | i, j in 1..n where i != j];
array[int] of int: to = [j | i, j in 1..n where i != j];
array[index_set(from)] of var bool: arc;
constraint forall(a, b in index_set(from) where from[a] = to[b] /\ to[a] = from[b] /\ a < b)(arc[a] != arc[b]);
constraint dreachable(from, to, 1, [true | i in 1..n], arc) /\ dreachable(to, from, 1, [true | i in 1..n], arc);
solve satisfy;
