/*  What becomes of the constrained variables that no goal labels.

    Prolog counts an answer if propagation does not fail, and tallyfd only if these variables have
    values that satisfy every constraint. The two agree where the labelled variables determine the
    rest. No count rests on this analysis, which only decides whether to defer and to warn.
*/
:- module(tallyfd_unlabelled, [undetermined/4]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).
:- use_module(stated).

%!  undetermined(+Labelled, +Goals, -Vars, -Agreement) is det.
%
%   Agreement is `sure` if each of Vars has a constraint to itself, which propagation decides.
undetermined(Labelled, Goals, Vars, Agreement) :-
    learn(Labelled),
    settle(Goals, Open),
    open_variables(Open, Vars),
    exclude(is_domain, Open, Ties),
    maplist(open_variables, Ties, Scopes),
    open_variables(Ties, Tied),
    maplist(singleton, Tied, Alone),
    (   Alone == Scopes -> Agreement = sure ; Agreement = unsure ).

singleton(Var, [Var]).

learn(Term) :- term_variables(Term, Vars), maplist(mark, Vars).

mark(Var) :- put_attr(Var, tallyfd_unlabelled, known).

is_known(Var) :- get_attr(Var, tallyfd_unlabelled, _).

open_variables(Term, Vars) :- term_variables(Term, All), exclude(is_known, All, Vars).

% Each pass turns the list round, since chains of definitions are posted in either direction.
settle(Goals, Open) :-
    foldl(pass, Goals, [], Left),
    (   same_length(Goals, Left) -> Open = Left ; settle(Left, Open) ).

pass(Goal, Left0, Left) :-
    open_variables(Goal, Vars),
    (   determines(Goal, Vars) -> learn(Vars), Left = Left0 ; Left = [Goal|Left0] ).

determines(_, []).
determines(Left #= Right, [Var]) :- linear(Var, Left-Right).
determines(sum(Items, Relation, Total), Vars) :- Relation == (#=), determines(Items #= Total, Vars).
determines(scalar_product(_, Items, Relation, Total), Vars) :-
    determines(sum(Items, Relation, Total), Vars).
determines(Left #<==> Right, [Var]) :-
    ( Own-Other = Left-Right ; Own-Other = Right-Left ),
    open_variables(Other, []),
    ( plain(Own, Var) ; term_variables(Own, [_]), fd_size(Var, 2) ).
determines(Goal, _) :- inputs(Goal, Inputs), open_variables(Inputs, []).

plain(Term, Var) :- ( Term == Var ; Term == #(Var) ; Term == ?(Var) ), !.

linear(_, Term) :- \+ compound(Term), !.
linear(Var, Term) :-
    compound_name_arguments(Term, Name, Parts),
    (   ( memberchk(Name, [+, -, #, ?, '[|]']) ; Name == (*), member(Part, Parts), ground(Part) )
    ->  maplist(linear(Var), Parts)
    ;   term_variables(Term, Vars), \+ ( member(Other, Vars), Other == Var )
    ).

inputs(element(Index, Items, _), Index-Items).
inputs(global_cardinality(Items, _), Items).
inputs(global_cardinality(Items, _, _), Items).
inputs(automaton(Items, _, Symbols, _, _, _, Initials, _), Items-Symbols-Initials).
inputs(cumulative(Tasks), Inputs) :- maplist(task_inputs, Tasks, Inputs).
inputs(cumulative(Tasks, _), Inputs) :- maplist(task_inputs, Tasks, Inputs).

task_inputs(task(Start, Duration, _, Demand, _), Start-Duration-Demand).
