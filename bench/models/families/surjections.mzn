% Maps of 2n points onto n
int: n;
array[1..2 * n] of var 1..n: f;
constraint forall(v in 1..n)(exists(i in 1..2 * n)(f[i] = v));
solve satisfy;
