% Queens with one cell of each row blocked, so that no symmetry is left.
include "alldifferent.mzn";
int: n;
array[1..n] of var 1..n: q;
constraint alldifferent(q) /\ alldifferent(r in 1..n)(q[r] + r) /\ alldifferent(r in 1..n)(q[r] - r);
constraint forall(r in 1..n)(q[r] != r * r * r mod 37 mod n + 1);
solve :: int_search(q, first_fail, indomain_min) satisfy;
