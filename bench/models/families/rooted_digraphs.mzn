% Digraphs on n labelled vertices in which the first reaches all
include "globals.mzn";
int: n;
array[int] of int: from = [i | i, j in 1..n where i != j];
array[int] of int: to = [j | i, j in 1..n where i != j];
array[index_set(from)] of var bool: arc;
constraint dreachable(from, to, 1, [true | i in 1..n], arc);
solve satisfy;
