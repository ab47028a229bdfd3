% Permutations of n with four left-to-right maxima
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint sum(i in 1..n)(p[i] = max(p[1..i])) = 4;
solve satisfy;
