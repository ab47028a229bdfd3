% Subsets of 1..n whose sum is a multiple of n
int: n;
array[1..n] of var 0..1: x;
constraint sum(i in 1..n)(i * x[i]) mod n = 0;
solve satisfy;
