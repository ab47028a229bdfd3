include "tallyfd.mzn";

predicate fzn_circuit(array[int] of var int: xs) = tallyfd_circuit(xs, tallyfd_first_index(xs));
