% Permutations of n with floor(n/3) peaks
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint sum(i in 2..n - 1)(p[i - 1] < p[i] /\ p[i] > p[i + 1]) = n div 3;
solve satisfy;
