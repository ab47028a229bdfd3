% Release 0.1 let MiniZinc compress the implications, and later releases do not.
include "all_different.mzn";
array[1..4] of var 1..4: x;
constraint all_different(x);
constraint let { var bool: b = x[1] < x[2] } in b -> (x[2] < x[3] /\ x[3] < x[4]);
