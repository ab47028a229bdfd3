% The closed tours of an n by n grid, as the cell that is visited at each step.
% This model is slow to count. tours.mzn has the same count, and is quick.
include "globals.mzn";

int: n;
set of int: Cell = 1..n * n;
predicate adjacent(var int: a, var int: b) =
    abs((a - 1) div n - (b - 1) div n) + abs((a - 1) mod n - (b - 1) mod n) = 1;

array[Cell] of var Cell: route;
constraint all_different(route) /\ route[1] = 1;
constraint forall(i in Cell)(adjacent(route[i], route[i mod (n * n) + 1]));
