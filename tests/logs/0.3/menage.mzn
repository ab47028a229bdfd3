include "globals.mzn";
int: n;
array[1..n] of var 1..n: seat;
constraint all_different(seat);
constraint forall(i in 1..n)(seat[i] != i /\ seat[i] != i mod n + 1);
