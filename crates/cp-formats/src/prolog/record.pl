/*  Records the constraints that a program posts.

    The real library(clpfd) still runs, so the program sees the same bindings, domains and failures
    as ever. Each constraint is also kept, as written, in an attribute of its variables. That way
    backtracking forgets it, and findall/3 and copy_term/2 copy it along with its propagators.
*/
:- module(tallyfd_record,
          [ start_recording/0, constraint/1, constraints_on/2, constraints_on/3, is_recorded/1,
            running/1, within/2, clock/1, tick/0, has_labelled/0, note_labeling/0,
            label_list/2 ]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(dif)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(prolog_wrap)).
:- use_module(repairs).

:- dynamic bypassed/0.

constraint(Module:Goal) :-
    constraints(Module, Indicators),
    member(Name/Arity, Indicators),
    functor(Goal, Name, Arity).

constraints(dif, [dif/2]).
constraints(tallyfd_graphs,
            [connected/2, tree/2, path/4, subcircuit/1, dag/2, dconnected/2, dreachable/3]).
constraints(clpfd,
            [ (#=)/2, (#\=)/2, (#<)/2, (#=<)/2, (#>)/2, (#>=)/2, (in)/2, (ins)/2, (in_set)/2,
              (#\)/1, (#\)/2, (#/\)/2, (#\/)/2, (#==>)/2, (#<==)/2, (#<==>)/2,
              all_different/1, all_distinct/1, automaton/3, automaton/8, chain/2, circuit/1,
              cumulative/1, cumulative/2, disjoint2/1, element/3, global_cardinality/2,
              global_cardinality/3, lex_chain/1, scalar_product/4, serialized/2, sum/3,
              tuples_in/2, zcompare/3 ]).

start_recording :-
    forall(constraint(Module:Goal), wrap(Module:Goal, Real, post(Goal, Real))),
    % What the library posts for its own ends follows from what is recorded. Its work may wake the
    % program's coroutines, and the program's unifications may wake the library's.
    wrap('$attvar':uhook(Owner, _, _), Hook, wake(Owner, Hook)),
    forall(member(Frozen, [lex_le(_, _), zcompare_(_, _, _)]),
           wrap(clpfd:Frozen, Thawed, within(library, Thawed))),
    % Every change to a domain or its propagators passes here.
    wrap(clpfd:fd_put(_, _, _), Put, (check_caller, Put)).

wrap(Head, Real, Body) :-
    wrap_predicate(Head, tallyfd, Real, tallyfd_record:Body).

running(Who) :-
    (   nb_current(tallyfd_running, library) -> Who = library ; Who = program ).

within(Who, Goal) :-
    running(Before),
    b_setval(tallyfd_running, Who),
    call(Goal),
    b_setval(tallyfd_running, Before).

wake(Owner, Hook) :-
    (   is_clpfd(Owner) -> within(library, Hook) ; within(program, Hook) ).

is_clpfd(Module) :- sub_atom(Module, 0, _, _, clpfd).

check_caller :-
    (   ( running(library) ; bypassed ) -> true ; assertz(bypassed) ).

%!  clock(-Time) is det.
%
%   It moves whenever a constrained variable is restricted, and goes back on backtracking.
clock(Time) :- ( nb_current(tallyfd_clock, Now), integer(Now) -> Time = Now ; Time = 0 ).

tick :- clock(Before), Time is Before + 1, b_setval(tallyfd_clock, Time).

has_labelled :- nb_current(tallyfd_labelled, true).

note_labeling :- b_setval(tallyfd_labelled, true).

label_list(Nested, Vars) :- ( is_list(Nested) -> flatten(Nested, Vars) ; Vars = Nested ).

post(_, Real) :- running(library), !, call(Real).
post(Goal, Real) :-
    (   repaired(Goal, Safe) -> within(library, Safe) ; within(library, Real) ),
    essence(Goal, Kept),
    (   ground(Kept)
    ->  true
    ;   tick, clock(Time), attach(posted(Time, Kept, unvisited), Kept),
        everything(Earlier), b_setval(tallyfd_everything, [Kept|Earlier])
    ).

% All that is posted, since a variable that the goal cannot reach still needs a value.
everything(Goals) :- ( nb_current(tallyfd_everything, Posted) -> Goals = Posted ; Goals = [] ).

% Leaves out the variables that stand for no integer, since they may be bound to anything later.
essence(cumulative(Tasks0), cumulative(Tasks)) :- !, maplist(nameless, Tasks0, Tasks).
essence(cumulative(Tasks0, Options), cumulative(Tasks, Options)) :- !,
    maplist(nameless, Tasks0, Tasks).
essence(automaton(Items, Template0, Symbols, Nodes, Arcs0, Counters0, Initials, Finals),
        automaton(Items, Template, Symbols, Nodes, Arcs, Counters, Initials, Finals)) :- !,
    copy_term_nat(Template0-Arcs0-Counters0, Template-Arcs-Counters).
% Programs index lists in this way, and it ties nothing to the other items.
essence(element(Index, Items, Value), Kept) :- integer(Index), !,
    nth1(Index, Items, Item),
    (   Item == Value -> Kept = true ; Kept = (Item #= Value) ).
essence(Goal, Goal).

nameless(task(Start, Duration, End, Demand, _), task(Start, Duration, End, Demand, 0)).

% The attribute is a tree of lists, so that two are joined in one step.
attach(Posts, Term) :- term_variables(Term, Vars), maplist(add(Posts), Vars).

add(Posts, Var) :-
    (   get_attr(Var, tallyfd_record, Earlier) -> true ; Earlier = [] ),
    put_attr(Var, tallyfd_record, [Posts|Earlier]).

attr_unify_hook(Posts, Value) :- tick, attach(Posts, Value).

attribute_goals(_) --> [].

%!  constraints_on(+Term, -Goals) is det.
%!  constraints_on(+Term, -Goals, -Others) is det.
%
%   The constraints that are connected to the variables of Term, in the order posted, and the rest.
constraints_on(Term, Goals) :- new_walk(Walk), walk(Walk, Term, Goals).

constraints_on(Term, Goals, Others) :-
    new_walk(Walk), walk(Walk, Term, Goals), everything(All), walk(Walk, All, Others).

% A walk marks what it has visited with its own number.
new_walk(Walk) :- flag(tallyfd_walks, Walk, Walk + 1).

walk(Walk, Term, Goals) :-
    term_variables(Term, Vars),
    phrase(reach(Vars, Walk), Timed),
    keysort(Timed, Ordered),
    pairs_values(Ordered, Goals).

reach([], _) --> [].
reach([Next|Waiting], Walk) -->
    visit(Next, Walk, More), { append(More, Waiting, All) }, reach(All, Walk).

visit(Var, Walk, Posts) --> { var(Var) }, !,
    {   get_attr(Var, tallyfd_record, Posts), Posts \= [visited(Walk)|_]
    ->  put_attr(Var, tallyfd_record, [visited(Walk)|Posts])
    ;   Posts = []
    }.
visit(visited(_), _, []) --> !.
visit(Post, Walk, Vars) --> { Post = posted(Time, Goal, Last) }, !,
    (   { Last == Walk }
    ->  { Vars = [] }
    ;   { setarg(3, Post, Walk), term_variables(Goal, Vars) }, [Time-Goal]
    ).
visit(Posts, _, Posts) --> [].

%!  is_recorded(+Term) is semidet.
%
%   Nothing but recorded constraints waits for the variables of Term: no coroutine, no other
%   solver, and no propagator of the program's own.
is_recorded(Term) :-
    \+ bypassed,
    term_attvars(Term, Vars),
    \+ ( member(Var, Vars), get_attrs(Var, Attributes), has_foreign(Attributes) ).

has_foreign(att(Module, Value, Rest)) :- ( is_foreign(Module, Value) -> true ; has_foreign(Rest) ).

is_foreign(freeze, '$and'(First, Second)) :- !,
    ( is_foreign(freeze, First) ; is_foreign(freeze, Second) ).
is_foreign(freeze, Goal) :- !,
    \+ memberchk(Goal, [clpfd:lex_le(_, _), clpfd:zcompare_(_, _, _), tallyfd_graphs:watch(_)]).
is_foreign(Module, _) :-
    \+ is_clpfd(Module),
    \+ memberchk(Module, [dif, tallyfd_record, tallyfd_weights]),
    current_predicate(Module:attr_unify_hook/2).
