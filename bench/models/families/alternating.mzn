% Alternating permutations of n
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(i in 1..n - 1)(if i mod 2 = 1 then p[i] < p[i + 1] else p[i] > p[i + 1] endif);
solve satisfy;
