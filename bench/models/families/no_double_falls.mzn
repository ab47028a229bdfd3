% Permutations of n with no two descents in a row
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(i in 1..n - 2)(not (p[i] > p[i + 1] /\ p[i + 1] > p[i + 2]));
solve satisfy;
