% Placements of n non-attacking bishops
int: n;
array[1..n, 1..n] of var 0..1: x;
constraint forall(d in 1 - n..n - 1)(sum(i, j in 1..n where i - j = d)(x[i, j]) <= 1);
constraint forall(d in 2..2 * n)(sum(i, j in 1..n where i + j = d)(x[i, j]) <= 1);
constraint sum(x) = n;
solve satisfy;
