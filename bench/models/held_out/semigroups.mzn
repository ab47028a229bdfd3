% Associative, commutative operations on n labelled elements.
int: n;
array[1..n, 1..n] of var 1..n: times;
constraint forall(a, b in 1..n where a < b)(times[a, b] = times[b, a]);
constraint forall(a, b, c in 1..n where a < c)(times[times[a, b], c] = times[a, times[b, c]]);
solve :: int_search(array1d(times), first_fail, indomain_min) satisfy;
