Xs = [A, B, C, D], Xs ins 1..5, all_different(Xs), A + B #< C + D, C #\= D + 1.
