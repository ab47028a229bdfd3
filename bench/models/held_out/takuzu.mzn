% Binary puzzle grids: each line is half ones, has no three alike running, and is unlike the others.
int: h;
int: w;
array[1..h, 1..w] of var 0..1: x;
predicate is_line(array[int] of var int: xs) =
  2 * sum(xs) = length(xs) /\ forall(i in 3..length(xs))(xs[i - 2] + xs[i - 1] + xs[i] in 1..2);
constraint forall(i in 1..h)(is_line(x[i, ..])) /\ forall(j in 1..w)(is_line(x[.., j]));
constraint forall(a, b in 1..h where a < b)(exists(j in 1..w)(x[a, j] != x[b, j]));
constraint forall(a, b in 1..w where a < b)(exists(i in 1..h)(x[i, a] != x[i, b]));
solve :: int_search(array1d(x), input_order, indomain_min) satisfy;
