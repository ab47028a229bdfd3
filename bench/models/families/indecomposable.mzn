% Permutations of n that map no shorter prefix to itself
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(k in 1..n - 1)(max(p[1..k]) > k);
solve satisfy;
