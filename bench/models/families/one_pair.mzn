% Birthdays of n people of whom just one pair share theirs
int: n;
array[1..n] of var 1..365: day;
constraint sum(i, j in 1..n where i < j)(day[i] = day[j]) = 1;
solve satisfy;
