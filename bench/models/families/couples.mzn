% Seatings of n couples in a row with no couple side by side
include "globals.mzn";
int: n;
array[1..2 * n] of var 1..2 * n: seat;
constraint all_different(seat);
constraint forall(i in 1..n)(abs(seat[2 * i - 1] - seat[2 * i]) != 1);
solve satisfy;
