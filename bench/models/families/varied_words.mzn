% Words of length n over 26 letters in which any five in a row differ
include "globals.mzn";
int: n;
array[1..n] of var 1..26: w;
constraint forall(i in 1..n - 4)(all_different(w[i..i + 4]));
solve satisfy;
