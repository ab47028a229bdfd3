% The 16 spanning trees of K4, each with one of its 6 directed tours.
include "globals.mzn";
array[1..6] of var bool: edge;
array[1..4] of var 1..4: next;
var 1..4: root;
constraint root = 1;
constraint tree(4, 6, [1, 1, 1, 2, 2, 3], [2, 3, 4, 3, 4, 4], root, [true | _ in 1..4], edge);
constraint subcircuit(next) /\ forall(i in 1..4)(next[i] != i);
