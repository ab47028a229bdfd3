% Rankings of n with ties
int: n;
array[1..n] of var 1..n: r;
constraint forall(v in 2..n)(exists(i in 1..n)(r[i] = v) -> exists(i in 1..n)(r[i] = v - 1));
solve satisfy;
