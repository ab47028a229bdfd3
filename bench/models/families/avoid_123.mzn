% Permutations of n with no rising subsequence of three
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(i, j, k in 1..n where i < j /\ j < k)(not (p[i] < p[j] /\ p[j] < p[k]));
solve satisfy;
