% Tournaments of n players who all win equally often
int: n;
array[1..n, 1..n] of var 0..1: beats;
constraint forall(i in 1..n)(beats[i, i] = 0 /\ sum(beats[i, ..]) = (n - 1) div 2);
constraint forall(i, j in 1..n where i < j)(beats[i, j] + beats[j, i] = 1);
solve satisfy;
