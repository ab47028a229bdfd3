% A scattered network of ternary tables, each allowing an arbitrary share of its rows.
include "table.mzn";
int: n;
int: percent;
int: d = 6;
array[1..n] of var 1..d: x;
function int: scramble(int: seed) = (seed * seed * 7919 + seed * 104729) mod 10007 mod 100;
constraint forall(t in 1..2 * n)(
  let {
    array[int] of int: rows = [row | row in 0..d * d * d - 1 where scramble(t * 216 + row) < percent];
    array[int] of int: cells = [row div step mod d + 1 | row in rows, step in [1, d, d * d]];
    int: a = t mod n;
    int: b = (a + 1 + scramble(t) mod (n div 2)) mod n;
    int: c = (b + 1 + scramble(t + 500) mod (n div 2 - 1)) mod n;
  } in table([x[a + 1], x[b + 1], x[c + 1]], array2d(1..length(rows), 1..3, cells)));
solve :: int_search(x, first_fail, indomain_min) satisfy;
