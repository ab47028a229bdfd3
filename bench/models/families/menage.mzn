% Menage numbers
include "globals.mzn";
int: n;
array[1..n] of var 1..n: p;
constraint all_different(p);
constraint forall(i in 1..n)(p[i] != i /\ p[i] != i mod n + 1);
solve satisfy;
