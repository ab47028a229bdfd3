% Partitions of n points, each naming the least point of its block
int: n;
array[1..n] of var 1..n: b;
constraint forall(i in 1..n)(b[i] <= i /\ b[b[i]] = b[i]);
solve satisfy;
