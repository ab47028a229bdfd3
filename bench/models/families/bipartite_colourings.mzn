% Colourings of the complete bipartite graph on n + n vertices in n colours
int: n;
array[1..n] of var 1..n: a;
array[1..n] of var 1..n: b;
constraint forall(i, j in 1..n)(a[i] != b[j]);
solve satisfy;
