% Compositions of n into ten different parts
include "globals.mzn";
int: n;
array[1..10] of var 1..n: x;
constraint all_different(x) /\ sum(x) = n;
solve satisfy;
