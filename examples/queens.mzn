% n queens, none attacking another. q[i] is the column of the queen in row i.
include "all_different.mzn";

int: n;
array[1..n] of var 1..n: q;

constraint all_different(q);
constraint all_different(i in 1..n)(q[i] + i);
constraint all_different(i in 1..n)(q[i] - i);

solve :: int_search(q, input_order, indomain_min) satisfy;
