% Maps of n points with no fixed point and no cycle of two
int: n;
array[1..n] of var 1..n: f;
constraint forall(i in 1..n)(f[f[i]] != i);
solve satisfy;
