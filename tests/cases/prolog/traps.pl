% Programs whose constraints or answers are easy to lose.
:- use_module(library(clpfd)).

copied(Xs) :- findall(X, (between(1, 3, N), X in 0..N, X #\= 1), Xs), label(Xs).
twins(A, B) :- A = [X, Y], A ins 1..3, X #< Y, copy_term(A, B), label(A), label(B).
qualified(X) :- clpfd:(X in 1..9), clpfd:(X #> 6), label([X]).
frozen(X) :- X in 1..9, freeze(X, X mod 3 =:= 0), label([X]).
woken(X, Y) :- [X, Y] ins 1..4, freeze(X, Y #> 2), X #= 1, label([Y]).
woken_late(X, Y) :- freeze(Go, X \== Y), [X, Y] ins 1..3, label([X, Y]), Go = now.
ranked(Order, X, Y) :- [X, Y] ins 1..3, zcompare(Order, X, Y), dif(Order, =), label([X, Y]).
apart(A, B) :- A = p(_, _), B = p(_, _), dif(A, B), term_variables(A-B, Vs), Vs ins 0..1, label(Vs).
sized(Xs) :- N in 1..3, indomain(N), length(Xs, N), Xs ins 0..1, label(Xs).
tallied(X) :- flag(n, _, 0), X in 1..5, label([X]), flag(n, Seen, Seen + 1), Seen < 2.
endless_witness(X) :- X in 1..3, _ #> X, label([X]).
derived(X, Y) :- [X, Y] ins 0..9, (X + Z) * 2 #= Y + Z, label([X, Y]).

:- multifile clpfd:run_propagator/2.
clpfd:run_propagator(odd(X), _) :- ( integer(X) -> X mod 2 =:= 1 ; true ).
own_propagator(X) :-
    X in 1..9, clpfd:make_propagator(odd(X), Odd), clpfd:init_propagator(X, Odd), label([X]).

% The better optimum is in the second alternative.
either_order(A, B, End) :-
    [A, B] ins 0..5, ( A + 3 #=< B ; B + 1 #=< A ), End #= max(A, B), labeling([min(End)], [A, B]).

floundering(X) :- X in 1..3, Ys = [_, _, _], Ys ins 1..2, all_different(Ys), sum(Ys, #>, X), label([X]).

misspelt(X) :-
    X in 1..3,
    all_diferent([X]).
