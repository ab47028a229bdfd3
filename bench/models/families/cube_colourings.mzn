% Colourings of the cube in n colours
int: n;
array[0..7] of var 1..n: c;
constraint forall(v in 0..7, b in {1, 2, 4} where (v div b) mod 2 = 0)(c[v] != c[v + b]);
solve satisfy;
