/*  weight/2, which adds a factor to each answer that follows.

    A factor counts even when its variables have values, so it is kept in a list that backtracking
    restores. Its variables hold it too, for findall/3 and copy_term/2 to copy. A copy differs from
    its original in its Id, and joins the list before its variable loses the attribute.
*/
:- module(tallyfd_weights, [weight/2, factors/2, keep_factors/1]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(error)).
:- use_module(library(lists)).

:- dynamic has_weighed/0.

weight(Items, Given) :-
    maplist(must_be(list), [Items, Given]),
    must_be(ground, Given),
    exclude(var, Items, Values),
    maplist(must_be(integer), Values),
    maplist(row, Given, Rows),
    (   has_weighed -> true ; assertz(has_weighed) ),
    Factors = [factor(_Id, Items, Rows)],
    keep(Factors),
    attach(Factors, Items).

row(Given, Row) :- must_be(list, Given), maplist(cell, Given, Row).

cell(Given, Cell) :-
    (   \+ integer(Given), rational(Given, Above, Below) -> Cell = Above/Below ; Cell = Given ).

kept(Factors) :- ( nb_current(tallyfd_factors, Kept) -> Factors = Kept ; Factors = [] ).

keep(Factors) :- kept(Earlier), append(Factors, Earlier, All), b_setval(tallyfd_factors, All).

attach(Factors, Term) :- term_variables(Term, Vars), maplist(add(Factors), Vars).

add(Factors, Var) :-
    held(Var, Earlier), append(Factors, Earlier, All), put_attr(Var, tallyfd_weights, All).

held(Var, Factors) :- ( get_attr(Var, tallyfd_weights, Held) -> Factors = Held ; Factors = [] ).

attr_unify_hook(Factors, Value) :- keep(Factors), attach(Factors, Value).

attribute_goals(_) --> [].

%!  keep_factors(+Vars) is det.
keep_factors(Vars) :- maplist(held, Vars, Lists), maplist(keep, Lists).

%!  factors(+Term, -Goals) is det.
%
%   A weight/2 goal for each factor that is posted, or that the variables of Term can reach.
factors(Term, Goals) :-
    (   has_weighed
    ->  kept(Kept), term_attvars(Term-Kept, Vars), keep_factors(Vars),
        kept(Latest), reverse(Latest, All), list_to_set(All, Factors),
        maplist(goal, Factors, Goals)
    ;   Goals = []
    ).

goal(factor(_, Items, Rows), weight(Items, Rows)).
