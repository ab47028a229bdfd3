% Words of length n over n letters with floor(n/2) ascents
int: n;
array[1..n] of var 1..n: w;
constraint sum(i in 1..n - 1)(w[i] < w[i + 1]) = n div 2;
solve satisfy;
