% Three non-attacking knights on an n x n board
int: n;
array[1..3] of var 1..n: r;
array[1..3] of var 1..n: c;
constraint forall(i in 1..2)(r[i] * n + c[i] < r[i + 1] * n + c[i + 1]);
constraint forall(i, j in 1..3 where i < j)(abs(r[i] - r[j]) * abs(c[i] - c[j]) != 2);
solve satisfy;
