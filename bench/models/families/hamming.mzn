% Words of the Hamming code of length 2^n - 1
int: n;
int: m = pow(2, n) - 1;
array[1..m] of var bool: w;
constraint forall(b in 0..n - 1)(not xorall(i in 1..m where (i div pow(2, b)) mod 2 = 1)(w[i]));
solve satisfy;
