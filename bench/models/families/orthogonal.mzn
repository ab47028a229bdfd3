% Pairs of vectors of length n over five symbols with dot product zero modulo five
int: n;
array[1..n] of var 0..4: x;
array[1..n] of var 0..4: y;
constraint sum(i in 1..n)(x[i] * y[i]) mod 5 = 0;
solve satisfy;
