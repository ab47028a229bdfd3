% Ballot words of three letters, n of each
include "globals.mzn";
int: n;
array[1..3 * n] of var 1..3: w;
constraint forall(v in 1..3)(count(w, v) = n);
constraint forall(k in 1..3 * n, v in 1..2)(count(w[1..k], v) >= count(w[1..k], v + 1));
solve satisfy;
