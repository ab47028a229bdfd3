Xs = [A, B, C], Xs ins -2..2 \/ 5, _Gap in 1..2,
all_different(Xs), A + _Gap #= B #\/ C mod 2 #= 0,
label(Xs).
