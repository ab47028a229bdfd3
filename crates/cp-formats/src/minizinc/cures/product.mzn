% With a body, `*` is an ordinary call, which is undefined wherever an operand is.
function var int: '*'(var int: x, var int: y) :: promise_total =
  if is_fixed(y) then lin_exp([fix(y)], [x], 0)
  elseif is_fixed(x) then lin_exp([fix(x)], [y], 0)
  else
    let {
      set of int: range =
        if has_bounds(x) /\ has_bounds(y) then
          let { array[int] of int: ends = [a * b | a in [lb(x), ub(x)], b in [lb(y), ub(y)]] } in
          min(ends)..max(ends)
        else -infinity..infinity endif;
      var range: z :: is_defined_var;
      constraint int_times(x, y, z) :: defines_var(z);
    } in z
  endif;

% The compiler calls this where both operands turn out to be fixed.
function int: '*'(int: x, int: y) = product([x, y]);
