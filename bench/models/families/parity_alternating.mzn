% Permutations of n whose neighbours differ in parity
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(i in 1..n - 1)((p[i] + p[i + 1]) mod 2 = 1);
solve satisfy;
