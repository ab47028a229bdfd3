% Bracelets of n beads in three colours
include "globals.mzn";
int: n;
array[0..n - 1] of var 1..3: w;
constraint forall(r in 0..n - 1, s in {-1, 1})(lex_lesseq([w[i] | i in 0..n - 1], [w[(n + s * i + r) mod n] | i in 0..n - 1]));
solve satisfy;
