% Golomb rulers of a given length: no two pairs of marks are the same distance apart.
include "alldifferent.mzn";
int: marks;
int: span;
array[1..marks] of var 0..span: at;
constraint at[1] = 0 /\ at[marks] = span /\ forall(i in 2..marks)(at[i - 1] < at[i]);
constraint alldifferent(i, j in 1..marks where i < j)(at[j] - at[i]);
solve :: int_search(at, input_order, indomain_min) satisfy;
