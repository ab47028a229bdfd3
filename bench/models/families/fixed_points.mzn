% Permutations of n with three fixed points
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint sum(i in 1..n)(p[i] = i) = 3;
solve satisfy;
