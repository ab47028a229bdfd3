% Schedules of jobs on one shared resource, where each job waits for the third before it.
include "cumulative.mzn";
int: jobs;
int: horizon;
array[1..jobs] of int: duration = [2 + j * j mod 3 + j mod 2 | j in 1..jobs];
array[1..jobs] of int: demand = [1 + j * 3 mod 4 | j in 1..jobs];
array[1..jobs] of var 0..horizon: start;
constraint forall(j in 1..jobs)(start[j] + duration[j] <= horizon);
constraint forall(j in 4..jobs)(start[j - 3] + duration[j - 3] <= start[j]);
constraint cumulative(start, duration, demand, 5);
solve :: int_search(start, input_order, indomain_min) satisfy;
