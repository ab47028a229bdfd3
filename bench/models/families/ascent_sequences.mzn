% Ascent sequences of length n
int: n;
array[1..n] of var 0..n - 1: x;
constraint x[1] = 0;
constraint forall(i in 2..n)(x[i] <= 1 + sum(j in 1..i - 2)(x[j] < x[j + 1]));
solve satisfy;
