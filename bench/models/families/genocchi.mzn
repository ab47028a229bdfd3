% Permutations of 2n that rise at odd places and fall at even ones, against the place
include "globals.mzn";
int: n;
array[1..2 * n] of var 1..2 * n: p;
constraint all_different(p);
constraint forall(i in 1..2 * n)(if i mod 2 = 1 then p[i] > i else p[i] < i endif);
solve satisfy;
