% Colourings of 1..n in which no x, y and x + y all have one colour.
int: n;
int: k;
array[1..n] of var 1..k: colour;
constraint forall(x in 1..n, y in x..n - x)(colour[x] != colour[y] \/ colour[x] != colour[x + y]);
solve :: int_search(colour, first_fail, indomain_min) satisfy;
