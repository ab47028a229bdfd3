/*  Other spellings for the constraints that library(clpfd) gets wrong. The record has them as
    written, but Prolog must not lose or invent a value before the engine sees them.
*/
:- module(tallyfd_repairs, [repaired/2]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).

%!  repaired(+Goal, -Safe) is semidet.
%
%   Safe has the same solutions as Goal. It fails if Goal is safe as it is.
repaired(tuples_in(Tuples, Rows), maplist(tallyfd_repairs:tuple_in(Rows), Tuples)) :- !,
    is_list(Tuples), is_list(Rows), ground(Rows),
    once(( member(Tuple, Tuples), term_variables(Tuple, Vars), term_singletons(Tuple, Once),
           \+ same_length(Vars, Once) )).
repaired(Goal, maplist(call, Goals)) :-
    functor(Goal, Name, _),
    sub_atom(Name, 0, _, _, #),
    safe(Goal, Safe, Goals, [Safe]),
    Safe \== Goal.

% The library may take a row that gives one variable two values.
tuple_in(Rows, Tuple) :-
    copy_term_nat(Tuple, Pattern),
    include(subsumes_term(Pattern), Rows, Fitting),
    tuples_in([Tuple], Fitting).

% The list has the goals that define new variables.
safe(Term, Safe) -->
    (   { compound(Term), Term \= tuples_in(_, _) }
    ->  { compound_name_arguments(Term, Name, Parts) },
        foldl(safe, Parts, SafeParts),
        { compound_name_arguments(Whole, Name, SafeParts) },
        (   respelled(Whole, Other) -> { Safe = Other } ; { Safe = Whole } )
    ;   { Safe = Term }
    ).

may_be_negative(Term) :-
    (   compound(Term) -> true
    ;   ( var(Term) ; integer(Term) ) -> fd_inf(Term, Least), \+ ( integer(Least), Least >= 0 )
    ).

% Its bounds on a quotient are wrong for a negative divisor.
respelled(A // B, (A * max(-1, min(1, B))) // abs(B)) --> { may_be_negative(B) }.
respelled(A div B, (A * max(-1, min(1, B))) div abs(B)) --> { may_be_negative(B) }.
% It gives 0^ -1 a value, fails on an undefined power under a connective, and may never end on a
% negative base.
respelled(A ^ B, Sign * abs(A) ^ abs(B) // Defined) -->
    {   ( may_be_negative(B) -> true ; \+ integer(B), may_be_negative(A) ),
        Sign = 1 - 2 * min(1, max(0, -A)) * (B mod 2)
    },
    [Defined #<==> B #>= 0 #\/ abs(A) #= 1].
