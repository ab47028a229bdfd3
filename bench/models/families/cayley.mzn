% Trees on n labelled vertices
include "globals.mzn";
int: n;
array[int] of int: from = [i | i, j in 1..n where i < j];
array[int] of int: to = [j | i, j in 1..n where i < j];
array[index_set(from)] of var bool: edge;
var 1..n: root = 1;
constraint tree(n, length(from), from, to, root, [true | i in 1..n], edge);
solve satisfy;
