% Maps of n points to themselves that take floor(n/2) values
include "globals.mzn";
int: n;
array[1..n] of var 1..n: f;
constraint nvalue(f) = n div 2;
solve satisfy;
