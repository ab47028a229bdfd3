:- use_module(library(clpfd)).

rising(Xs) :- between(1, 3, N), length(Xs, N), Xs ins 1..6, chain(Xs, #<), label(Xs).
