% count: 12
Ns = [A, B, C],
Ns ins 0..1,
Es = [E, F, G, H, I],
Es ins 0..1,
R in 1..3,
dag(Ns, [edge(1, 2, E), edge(2, 3, F), edge(3, 1, G), edge(2, 1, H)]),
dreachable(Ns, [edge(1, 2, E), edge(2, 3, F), edge(3, 1, G), edge(1, 3, I)], R),
dconnected(Ns, [edge(2, 3, F), edge(3, 1, G), edge(2, 1, H), edge(1, 3, I)]),
label(Ns),
label(Es),
label([R]).
