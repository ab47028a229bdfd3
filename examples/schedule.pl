% Four tasks share two workers. The second follows the first. Finish as early as possible.
Starts = [A, B, C, D],
Starts ins 0..8,
cumulative([task(A, 3, EndA, 1, _), task(B, 2, EndB, 2, _),
            task(C, 2, EndC, 1, _), task(D, 1, EndD, 1, _)], [limit(2)]),
EndA #=< B,
Finish #= max(max(EndA, EndB), max(EndC, EndD)),
labeling([min(Finish)], [Finish|Starts]).
