:- use_module(library(clpfd)).

% The subsets of 1..6 that have two to four members.
subset(Xs) :- between(2, 4, N), length(Xs, N), Xs ins 1..6, chain(Xs, #<), label(Xs).
