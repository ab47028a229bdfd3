% Binary Lyndon words of length n
include "globals.mzn";
int: n;
array[0..n - 1] of var 0..1: w;
constraint forall(r in 1..n - 1)(lex_less([w[i] | i in 0..n - 1], [w[(i + r) mod n] | i in 0..n - 1]));
solve satisfy;
