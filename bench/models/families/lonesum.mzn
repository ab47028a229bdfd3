% Binary matrices that their line sums determine
int: n;
array[1..n, 1..n] of var bool: a;
constraint forall(i, j, k, l in 1..n where i != j /\ k != l)(not (a[i, k] /\ a[j, l] /\ not a[i, l] /\ not a[j, k]));
solve satisfy;
