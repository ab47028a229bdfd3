% Ways to write n as a sum of eight squares
int: n;
int: m = floor(sqrt(n));
array[1..8] of var -m..m: x;
constraint sum(i in 1..8)(x[i] * x[i]) = n;
solve satisfy;
