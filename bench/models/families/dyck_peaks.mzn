% Dyck paths of 2n steps with floor(n/2) peaks
int: n;
array[1..2 * n] of var {-1, 1}: s;
constraint forall(k in 1..2 * n)(sum(s[1..k]) >= 0) /\ sum(s) = 0;
constraint sum(i in 1..2 * n - 1)(s[i] > s[i + 1]) = n div 2;
solve satisfy;
