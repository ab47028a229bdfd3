% Partitions of n points with no block of one
include "globals.mzn";
int: n;
array[1..n] of var 1..n: b;
constraint b[1] = 1 /\ forall(i in 2..n)(b[i] <= 1 + max(b[1..i - 1]));
constraint forall(v in 1..n)(count(b, v) != 1);
solve satisfy;
