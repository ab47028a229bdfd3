% Closed walks of 2n steps in the quarter plane
int: n;
array[0..2 * n] of var 0..n: x;
array[0..2 * n] of var 0..n: y;
constraint x[0] = 0 /\ y[0] = 0 /\ x[2 * n] = 0 /\ y[2 * n] = 0;
constraint forall(i in 1..2 * n)(abs(x[i] - x[i - 1]) + abs(y[i] - y[i - 1]) = 1);
solve satisfy;
