% Permutations of n by total displacement
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint sum(i in 1..n)(abs(p[i] - i)) = 2 * (n * n div 6);
solve satisfy;
