% Shuffles of n ranks in four suits that leave no rank in its place
include "globals.mzn";
int: n;
array[1..4 * n] of var 1..n: rank;
constraint global_cardinality(rank, [v | v in 1..n], [4 | v in 1..n]);
constraint forall(i in 1..4 * n)(rank[i] != (i - 1) div 4 + 1);
solve satisfy;
