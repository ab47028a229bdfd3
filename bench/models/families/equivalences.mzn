% Equivalence relations on n points, as matrices
int: n;
array[1..n, 1..n] of var bool: r;
constraint forall(i in 1..n)(r[i, i]) /\ forall(i, j in 1..n)(r[i, j] = r[j, i]);
constraint forall(i, j, k in 1..n)(r[i, j] /\ r[j, k] -> r[i, k]);
solve satisfy;
