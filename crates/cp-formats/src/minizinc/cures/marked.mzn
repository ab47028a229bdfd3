% Its argument again, by way of a constraint of its own, whose path says where it was called.
function var bool: tallyfd_marked(var bool: b) :: no_cse :: promise_total =
  let {
    var bool: opposite :: is_defined_var;
    constraint bool_not(b, opposite) :: defines_var(opposite);
  } in not opposite;
