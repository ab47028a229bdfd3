% Permutations of n whose major index is floor(n(n-1)/4)
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint sum(i in 1..n - 1)(i * (p[i] > p[i + 1])) = n * (n - 1) div 4;
solve satisfy;
