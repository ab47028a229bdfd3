% Inversion sequences of length n with floor(n/2) different entries
include "globals.mzn";
int: n;
array[1..n] of var 0..n - 1: e;
constraint forall(i in 1..n)(e[i] < i) /\ nvalue(e) = n div 2;
solve satisfy;
