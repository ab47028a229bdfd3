% Binary matrices with no row or column of zeros
int: n;
array[1..n, 1..n] of var bool: a;
constraint forall(i in 1..n)(exists(a[i, ..]) /\ exists(a[.., i]));
solve satisfy;
