include "tallyfd.mzn";
include "tallyfd_graphs.mzn";

predicate fzn_subcircuit(array[int] of var int: x) = tallyfd_subcircuit(x, tallyfd_first_index(x));
