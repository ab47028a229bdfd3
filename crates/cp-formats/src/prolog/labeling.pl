/*  labeling/2 for a program that needs the values: the engine lists them, and Prolog goes on from
    each. So a labeling has the same solutions whether or not it can be deferred: those that leave
    the other variables some values.
*/
:- module(tallyfd_labeling, [start_labeling/0]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(dif)).
:- use_module(library(lists)).
:- use_module(library(prolog_wrap)).
:- use_module(engine).
:- use_module(graphs).
:- use_module(record).
:- use_module(stated).
:- use_module(weights).

% For this many inferences, Prolog finds the solutions whose order depends on its propagation.
head_start(10_000_000).

start_labeling :-
    wrap_predicate(clpfd:labeling(Options, Items), tallyfd, Real,
                   tallyfd_labeling:label_items(Options, Items, Real)).

label_items(_, _, Real) :- running(library), !, call(Real).
label_items(Options, Nested, Real) :-
    label_list(Nested, Items),
    (   Items \== Nested
    ->  labeling(Options, Items)
    ;   note_labeling,
        (   \+ ground(Items), within(library, tallyfd_stated:is_plain(labeling(Options, Items)))
        ->  term_variables(Items, Vars), label_vars(labeling(Options, Vars), Real)
        ;   within(library, Real)
        )
    ).

label_vars(Labeling, Real) :-
    constraints_on(Labeling, Recorded),
    exclude(ground, Recorded, Posted),
    Labeling = labeling(Options, Vars),
    (   is_recorded(Labeling), catch(stated(Posted, Goals), unrecorded, fail)
    ->  trie_new(Given),
        (   \+ maplist(keeps_order, Options),
            early(by_prolog(Real, Posted)),
            trie_insert(Given, Vars)
        ;   renewal(Vars, Posted, Renewal),
            solution(Goals, Labeling, Outcome),
            (   Outcome = values(Values)
            ->  \+ trie_lookup(Given, Values, _), bind(Renewal, Vars, Values)
            ;   by_prolog(Real, Posted), \+ trie_lookup(Given, Vars, _)
            )
        )
    ;   by_prolog(Real, Posted)
    ).

keeps_order(Option) :-
    ( is_objective(Option) -> true ; memberchk(Option, [leftmost, up, down, step, enum, bisect]) ).

% The solutions of Goal that come within the head start.
early(Goal) :-
    head_start(Allowed),
    statistics(inferences, Start),
    call_with_inference_limit(Goal, Allowed, Outcome),
    statistics(inferences, Now),
    (   Now - Start > Allowed -> ! ; true ),
    Outcome \== inference_limit_exceeded.

by_prolog(Real, Posted) :-
    within(library, Real),
    \+ ( catch(stated(Posted, Goals), unrecorded, fail), verdict(Goals, no) ).

% Propagation would only check what the engine has, and slowly. So if the values settle most of the
% constraints, all are taken off their variables, and those that stay open are posted anew.
renewal(Vars, Posted, Renewal) :-
    copy_term_nat(Vars-Posted, Copies-Settled),
    maplist(=(0), Copies),
    foldl(open_goal, Settled, Posted, Open, []),
    length(Open, Few),
    length(Posted, All),
    (   2 * Few =< All
    ->  term_variables(Vars-Posted, Scope), Renewal = anew(Scope, Open)
    ;   Renewal = propagate
    ).

open_goal(Copy, Goal) --> ( { ground(Copy) } -> [] ; [Goal] ).

bind(propagate, Values, Values).
bind(anew(Scope, Open), Vars, Values) :-
    keep_factors(Scope), maplist(del_attrs, Scope), Vars = Values, maplist(call, Open).
