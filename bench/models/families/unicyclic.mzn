% Connected graphs with n labelled vertices and n edges
include "globals.mzn";
int: n;
array[int] of int: from = [i | i, j in 1..n where i < j];
array[int] of int: to = [j | i, j in 1..n where i < j];
array[index_set(from)] of var bool: edge;
constraint connected(from, to, [true | i in 1..n], edge) /\ sum(edge) = n;
solve satisfy;
