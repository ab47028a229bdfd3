% Orders of cars on a line: each class is built equally often, and the station that fits an option
% can serve only so many of any few cars running.
include "global_cardinality.mzn";
int: each;
int: cars = 6 * each;
array[1..4, 1..6] of 0..1: needs =
  [|1, 0, 0, 0, 1, 1|0, 0, 1, 1, 0, 1|1, 0, 0, 0, 1, 0|1, 1, 0, 1, 0, 0|];
array[1..4] of int: most = [2, 2, 1, 3];
array[1..4] of int: among = [3, 3, 2, 5];
array[1..cars] of var 1..6: class;
constraint global_cardinality(class, [c | c in 1..6], [each | c in 1..6]);
constraint forall(o in 1..4, first in 1..cars - among[o] + 1)(
  sum(at in first..first + among[o] - 1)(needs[o, class[at]]) <= most[o]);
solve :: int_search(class, input_order, indomain_min) satisfy;
