% Release 0.2 with MiniZinc 2.6.4 loses the constraint, and counts 16 solutions. There are 8.
var bool: alarm;
array[1..3] of var bool: a;
constraint (sum(i in 1..2)(a[i] -> a[i + 1]) >= 1) -> alarm;
