% Partial one-to-one maps of n points
include "globals.mzn";
int: n;
array[1..n] of var 0..n: f;
constraint alldifferent_except_0(f);
solve satisfy;
