% Graphs on n labelled vertices with none isolated
int: n;
array[1..n, 1..n] of var 0..1: a;
constraint forall(i in 1..n)(a[i, i] = 0) /\ forall(i, j in 1..n where i < j)(a[i, j] = a[j, i]);
constraint forall(i in 1..n)(exists(j in 1..n)(a[i, j] = 1));
solve satisfy;
