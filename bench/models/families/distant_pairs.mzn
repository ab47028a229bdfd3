% Involutions of n with no fixed point that pair no neighbours
include "globals.mzn";
int: n;
array[1..2 * n] of var 1..2 * n: p;
constraint inverse(p, p) /\ forall(i in 1..2 * n)(abs(p[i] - i) > 1);
solve satisfy;
