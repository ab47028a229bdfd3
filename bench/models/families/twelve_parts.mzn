% Partitions of n into twelve parts, written in falling order
int: n;
array[1..12] of var 1..n: x;
constraint forall(i in 1..11)(x[i] >= x[i + 1]) /\ sum(x) = n;
solve satisfy;
