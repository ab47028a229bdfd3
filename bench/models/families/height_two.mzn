% Maps with f(f(f(x))) = f(f(x))
int: n;
array[1..n] of var 1..n: f;
constraint forall(i in 1..n)(f[f[f[i]]] = f[f[i]]);
solve satisfy;
