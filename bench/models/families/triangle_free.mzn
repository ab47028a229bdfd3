% Graphs on n labelled vertices with no triangle
int: n;
array[1..n, 1..n] of var 0..1: a;
constraint forall(i in 1..n)(a[i, i] = 0) /\ forall(i, j in 1..n where i < j)(a[i, j] = a[j, i]);
constraint forall(i, j, k in 1..n where i < j /\ j < k)(a[i, j] + a[j, k] + a[i, k] <= 2);
solve satisfy;
