% Binary matrices whose n rows all differ
int: n;
array[1..n, 1..n] of var 0..1: a;
constraint forall(i, j in 1..n where i < j)(exists(k in 1..n)(a[i, k] != a[j, k]));
solve satisfy;
