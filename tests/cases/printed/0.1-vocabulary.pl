% count: 68
Qs = [A, B, C],
Qs ins 1..3,
X in -3.. -1\/2,
Y in 0..4,
P in 0..1,
Q in 0..1,
_H in 0..9,
Mixed = [X, 7, A],
Z in 5..5,
X*(Y+1)- -2 #\= (-2)^2- -(X^2),
abs(X-Y) #=< max(Y, 3)+min(-X, 9),
Y//2+Y div 3 #>= Y mod 2-Y rem -3-1,
-(2) #< Z,
9 #> Y,
P #<==> X in inf.. -2\/2..sup #\/ #\ (Y #= 1 #/\ Q),
(Q #==> P) #<== A #= 1 #\ B #= 1 #\ 0,
X+Y #>= -3 #/\ X+Y #=< 3 #\/ X+Y #>= 5,
_E1 #= B+0,
all_different([A, _E1, C]),
all_distinct(Qs),
sum(Qs, #=, Z+1),
X*Y+P #\= 0,
scalar_product([2, -1], [P, Y], #<, _H),
element(A, Mixed, _V),
tuples_in([[P, Q]], [[0, 0], [1, 0], [1, 1]]),
global_cardinality([P, Q], [0-_N, 1-_M]),
circuit(Qs),
lex_chain([[Q, A], [P, 3]]),
chain([X, Z, 6], #<),
cumulative([task(A, 1, _, 1, _), task(B, 2, _End, 1, _)], [limit(2)]),
serialized([Y, Z], [1, 2]),
automaton([P, Q], [source(a), sink('Last one')], [arc(a, 0, 1), arc(a, 1, 1), arc(1, 0, 'Last one'), arc(1, 1, 'Last one')]),
labeling([ff, down, bisect], Qs),
label([X, Y, P, Q]).
%! branch_on([dom_wdeg, middle], [Y, X]).
%! minimize(_H).
%! maximize(X).
%! symmetry(variables([A, B], [B, A])).
%! symmetry(values([X], [-1- -2, -2- -1])).
%! symmetry(interchangeable(Qs, 1..3)).
%! symmetry(pairs([X: -1-Y:0, Y:0-X: -1])).
%! symmetry(inverse([Qs])).
