% Incidence matrices of block designs, with rows and columns in order: v points, blocks of k,
% and each pair of points together in lambda blocks.
include "lex_lesseq.mzn";
int: v;
int: k;
int: lambda;
int: r = lambda * (v - 1) div (k - 1);
int: b = v * r div k;
array[1..v, 1..b] of var bool: has;
constraint forall(p in 1..v)(sum(has[p, ..]) = r) /\ forall(c in 1..b)(sum(has[.., c]) = k);
constraint forall(p, q in 1..v where p < q)(sum(c in 1..b)(has[p, c] /\ has[q, c]) = lambda);
constraint forall(p in 2..v)(lex_lesseq(has[p, ..], has[p - 1, ..]));
constraint forall(c in 2..b)(lex_lesseq(has[.., c], has[.., c - 1]));
solve :: bool_search(array1d(has), input_order, indomain_max) satisfy;
