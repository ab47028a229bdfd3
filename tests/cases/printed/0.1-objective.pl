% count: 16
Xs = [A, B],
Xs ins 0..3,
T in inf..sup,
T #= A+2*B,
labeling([ff, max(T), min(A)], Xs).
