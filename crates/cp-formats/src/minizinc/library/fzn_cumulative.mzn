include "tallyfd.mzn";

predicate fzn_cumulative(
  array[int] of var int: start,
  array[int] of var int: duration,
  array[int] of var int: resource,
  var int: capacity
) =
  if is_fixed(capacity) \/ forall(x in start ++ duration ++ [capacity])(has_bounds(x)) then
    tallyfd_cumulative(start, duration, resource, capacity)
  else
    % The load can only rise when a task starts.
    capacity >= 0 /\ forall(now in start)(
      sum(i in index_set(start))(resource[i] * (start[i] <= now /\ now < start[i] + duration[i]))
        <= capacity
    )
  endif;
