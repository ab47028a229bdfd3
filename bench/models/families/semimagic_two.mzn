% Matrices of natural numbers whose lines all sum to two
int: n;
array[1..n, 1..n] of var 0..2: a;
constraint forall(i in 1..n)(sum(a[i, ..]) = 2 /\ sum(a[.., i]) = 2);
solve satisfy;
