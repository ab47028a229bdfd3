% Words with three copies of n letters and half the possible inversions
include "globals.mzn";
int: n;
array[1..3 * n] of var 1..n: w;
constraint forall(v in 1..n)(count(w, v) = 3);
constraint sum(i, j in 1..3 * n where i < j)(w[i] > w[j]) = 9 * n * (n - 1) div 4;
solve satisfy;
