% With a body, `not` is an ordinary call, and is not pushed into its operand.
function var bool: 'not'(var bool: x) = clause([], [x]);
function bool: 'not'(bool: x) = if x then false else true endif;
