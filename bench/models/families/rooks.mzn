% Placements of floor(n/2) non-attacking rooks
int: n;
array[1..n, 1..n] of var 0..1: x;
constraint forall(i in 1..n)(sum(x[i, ..]) <= 1 /\ sum(x[.., i]) <= 1);
constraint sum(x) = n div 2;
solve satisfy;
