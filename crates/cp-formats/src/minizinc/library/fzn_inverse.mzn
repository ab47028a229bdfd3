include "tallyfd.mzn";

predicate fzn_inverse(array[int] of var int: f, array[int] of var int: invf) =
  tallyfd_inverse(f, tallyfd_first_index(f), invf, tallyfd_first_index(invf));
