% Partitions of n points with no neighbours in one block
int: n;
array[1..n] of var 1..n: b;
constraint b[1] = 1 /\ forall(i in 2..n)(b[i] <= 1 + max(b[1..i - 1]));
constraint forall(i in 1..n - 1)(b[i] != b[i + 1]);
solve satisfy;
