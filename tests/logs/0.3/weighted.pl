Xs = [A, B, C, D], Xs ins 1..4, all_different(Xs),
weight([A], [[1, 1/3], [2, 0.25]]),
weight([B, C], [[1, 2, 5], [3, 4, 0]]).
