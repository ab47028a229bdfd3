% Colourings of a wheel of n spokes in n colours
int: n;
array[0..n] of var 1..n: c;
constraint forall(i in 1..n)(c[i] != c[0] /\ c[i] != c[i mod n + 1]);
solve satisfy;
