% Partitions of n points into floor(n/3) blocks
include "globals.mzn";
int: n;
array[1..n] of var 1..n: b;
constraint seq_precede_chain(b) /\ max(b) = n div 3;
solve satisfy;
