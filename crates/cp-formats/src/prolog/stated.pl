/*  Recorded constraints and labelings, as goals that tallyfd can read.
*/
:- module(tallyfd_stated,
          [stated/2, bounds/3, is_domain/1, is_finite/1, is_leaf/1, is_objective/1, is_plain/1]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).

is_finite(Var) :- ( var(Var) -> fd_size(Var, Size), integer(Size) ; integer(Var) ).

is_leaf(Term) :- ( var(Term) -> attvar(Term) ; integer(Term), abs(Term) < 1 << 63 ).

is_domain(_ in _).
is_domain(_ ins _).

is_objective(Option) :- nonvar(Option), ( Option = min(_) -> true ; Option = max(_) ).

%!  is_plain(+Labeling) is semidet.
%
%   The labeling gives each of its variables a value, from a finite domain.
is_plain(labeling(Options, Vars)) :-
    is_list(Options),
    is_list(Vars),
    maplist(is_finite, Vars),
    exclude(is_objective, Options, Plain),
    \+ ( member(Option, Plain), functor(Option, Name, _), sub_atom(Name, 0, _, _, upto) ),
    labeling(Plain, []).

%!  stated(+Posted, -Goals) is det.
%
%   What is left to say of the constraints, now that some of their variables have values.
stated(Posted, Goals) :- foldl(left, Posted, Goals, []).

left(Goal) --> { ground(Goal) }, !.
left(Left #= Right) --> { Left == Right, var(Left) }, !.
left(Items ins Domain) --> !, { include(var, Items, Vars) }, [Vars ins Domain].
left(Var in_set Set) --> !, { fdset_to_range(Set, Domain) }, [Var in Domain].
left(zcompare(Order, _, _)) --> { var(Order) }, !, { throw(unrecorded) }.
left(dif(Left, Right)) --> !,
    (   { unifiable(Left, Right, Pairs), maplist(integer_pair, Pairs, Lefts, Rights) }
    ->  ( { Pairs = [One = Other] } -> [dif(One, Other)] ; [dif(Lefts, Rights)] )
    ;   []
    ).
left(Goal) --> [Goal].

integer_pair(Left = Right, Left, Right) :- fd_var(Left), ( fd_var(Right) -> true ; integer(Right) ).

%!  bounds(+Goals, +Needed, -Bounded) is det.
%
%   Prolog may have derived a finite domain where tallyfd would not, so that is stated too.
bounds(Goals, Needed, Bounded) :-
    include(gives_bounds, Goals, Domains),
    term_variables(Domains, Given),
    term_variables(Given-Needed, All),
    append(Given, Derived, All),
    convlist(current_domain, Derived, Extra),
    append(Goals, Extra, Bounded).

gives_bounds(Goal) :-
    is_domain(Goal), arg(2, Goal, Domain), \+ ( sub_term(End, Domain), memberchk(End, [inf, sup]) ).

current_domain(Var, Var in Least..Most) :-
    fd_inf(Var, Least), fd_sup(Var, Most), maplist(is_leaf, [Least, Most]).
