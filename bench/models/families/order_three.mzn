% Permutations of n whose cube is the identity
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(i in 1..n)(p[p[p[i]]] = i);
solve satisfy;
