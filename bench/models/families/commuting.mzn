% Pairs of permutations of n that commute
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
array[1..n] of var 1..n: q;
constraint all_different(q);
constraint forall(i in 1..n)(p[q[i]] = q[p[i]]);
solve satisfy;
