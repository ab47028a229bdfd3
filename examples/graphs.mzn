% The graphs on n vertices. With --unique, those that are isomorphic count once.
include "tallyfd_symmetry.mzn";

int: n;
array[1..n, 1..n] of var bool: edge;

constraint forall(i in 1..n)(not edge[i, i]);
constraint forall(i, j in 1..n where i < j)(edge[i, j] = edge[j, i]);

solve :: interchangeable_vertices(edge) satisfy;
