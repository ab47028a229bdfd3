% Permutations of n with floor(n/2) exceedances
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint sum(i in 1..n)(p[i] > i) = n div 2;
solve satisfy;
