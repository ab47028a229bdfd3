% Covers of n points by five labelled sets, none empty
int: n;
array[1..5] of var set of 1..n: s;
constraint array_union(s) = 1..n /\ forall(i in 1..5)(card(s[i]) > 0);
solve satisfy;
