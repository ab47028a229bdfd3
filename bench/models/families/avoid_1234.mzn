% Permutations of n with no rising subsequence of four
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(i, j, k, l in 1..n where i < j /\ j < k /\ k < l)(not (p[i] < p[j] /\ p[j] < p[k] /\ p[k] < p[l]));
solve satisfy;
