% The closed tours of an n by n grid, as the cell that follows each cell.
include "globals.mzn";

int: n;
set of int: Cell = 1..n * n;
function int: distance(int: a, int: b) =
    abs((a - 1) div n - (b - 1) div n) + abs((a - 1) mod n - (b - 1) mod n);
array[Cell] of set of Cell: neighbours = [{b | b in Cell where distance(a, b) = 1} | a in Cell];

array[Cell] of var Cell: next;
constraint circuit(next);
constraint forall(c in Cell)(next[c] in neighbours[c]);
