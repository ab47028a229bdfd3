% count: 306
Xs = [X, Y, Z],
Xs ins 1..7,
(X /\ Y) \/ Z #\= xor(X, Y),
X << 1 #>= Y >> 1,
-1-X #< Z-2,
msb(X)+lsb(Y) #=< popcount(Z)+2,
label(Xs).
