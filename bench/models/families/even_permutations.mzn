% Permutations of n with an even number of inversions
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint sum(i, j in 1..n where i < j)(p[i] > p[j]) mod 2 = 0;
solve satisfy;
