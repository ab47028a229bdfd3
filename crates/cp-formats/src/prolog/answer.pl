/*  Turns the state of a goal that has succeeded into plain data: the goals of a model, and how to
    print the goal's variables from its solutions.

    Each integer or constrained variable within a goal's variable is a named variable of the model:
    X itself, Q2 in Qs, or Row2_3 in Rows. Even a fixed one is, so that alternatives agree on names.
*/
:- module(tallyfd_answer, [answer/3, failed_answer/4]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).
:- use_module(engine).
:- use_module(record).
:- use_module(report).
:- use_module(stated).
:- use_module(unlabelled).
:- use_module(weights).

%!  answer(+Bindings, +Labelings, -Answer) is semidet.
%
%   With no labeling left to do and no weight, Answer is row(Shape, Values): one solution. Otherwise
%   it is model(Shape, Goals, Senses, Agreement). A Shape is shape(Shown, Names, Lists).
%   It fails if a row leaves variables that can have no values.
answer(Bindings, Labelings, Answer) :-
    factors(Bindings-Labelings, Factors),
    answer(Bindings, Labelings, Factors, Answer).

answer(Bindings, [], [], row(Shape, Links)) :- !,
    constraints_on(Bindings, Near, Apart),
    append(Near, Apart, Posted),
    has_witness(Posted),
    copy_term_nat(Bindings, Plain),
    surely(shape(Plain, Shape, Links, _)).
answer(Bindings, [], Factors, Answer) :- !, answer(Bindings, [labeling([], [])], Factors, Answer).
answer(Bindings, Labelings, Factors, Answer) :-
    goal_variables(Bindings, Free),
    constraints_on(Labelings-Free-Factors, Near, Apart),
    % Constraints that stand apart are left out of the model, unless they are why it has no solution.
    (   has_witness(Apart) -> Posted = Near ; append(Near, Apart, Posted) ),
    surely(deferred(Bindings, Posted, Factors, Labelings, Answer)).

deferred(Bindings, Posted, Factors, Labelings, Answer) :-
    stated(Posted, Goals),
    maplist(arg(2), Labelings, Labelled),
    undetermined(Labelled, Goals, Open, Agreement),
    (   maplist(is_finite, Open) -> true ; throw(unbounded_witness) ),
    maplist(repeated, Goals, Repeated),
    bounds(Goals, Labelled-Open-Repeated, Bounded),
    append(Bounded, Factors, Weighed),
    model(Bindings, Weighed, Labelings, Agreement, Answer).

% Bounds alone say little about a variable that stands twice in an equation.
repeated(Goal, Vars) :-
    (   Goal = (_ #= _)
    ->  term_singletons(Goal, Once), term_variables(Once-Goal, All), append(Once, Vars, All)
    ;   Vars = []
    ).

%!  failed_answer(+Bindings, +Goal, -Size, -Answer) is det.
%
%   The model that posting Goal has just shown to have no solution.
failed_answer(Bindings, Goal, Size, Answer) :-
    Goal \= dif(_, _),
    goal_variables(Bindings, Free),
    is_recorded(Goal-Free),
    constraints_on(Goal-Free, Posted),
    stated(Posted, Earlier),
    append(Earlier, [Goal], Goals),
    (   ground(Goal) -> Size = 0 ; length(Goals, Size) ),
    model(Bindings, Goals, [labeling([], Free)], sure, Answer).

goal_variables(Bindings, Free) :- term_variables(Bindings, Vars), include(is_finite, Vars, Free).

model(Bindings, Constraints, Labelings, Agreement, model(Shape, Goals, Senses, Agreement)) :-
    copy_term_nat(Bindings-Constraints-Labelings, Plain-Stated-Deferred),
    term_variables(Stated-Deferred, Vars),
    maplist(set_state(unnamed), Vars),
    shape(Plain, Named, Links, Members),
    maplist(by_name(Members), Deferred, Phases),
    fixed_phase(Phases, Links, Fixed),
    append([Links, Stated, Phases, Fixed], All),
    copy_term_nat(Named-All, Shape-Goals),
    findall(Sense, ( member(labeling(Options, _), Phases), member(Option, Options),
                     is_objective(Option), functor(Option, Sense, _) ), Senses).

set_state(State, Var) :- put_attr(Var, tallyfd_answer, State).

by_name(Members, labeling(Options, Items), labeling(Options, Vars)) :-
    (   member(Values-Vars, Members), Values == Items -> true ; include(var, Items, Vars) ).

% Names for integers and for labelled variables are counted too, which adds no solution.
fixed_phase(Phases, Links, Fixed) :-
    maplist(arg(2), Phases, Lists),
    term_variables(Lists, Labelled),
    maplist(set_state(labelled), Labelled),
    convlist(follower, Links, Vars),
    (   Vars == [] -> Fixed = [] ; Fixed = [label(Vars)] ).

follower(Var = Value, Var) :-
    \+ get_attr(Var, tallyfd_answer, labelled),
    ( integer(Value) -> true ; get_attr(Value, tallyfd_answer, labelled) ).

%!  shape(+Bindings, -Shape, -Links, -Members) is det.
%
%   Links tie new variables to the integers and variables that they name. Members has the items of
%   each list, as they were and as they are named.
shape(Bindings, shape(Shown, Names, Lists), Links, Members) :-
    exclude(is_private, Bindings, Public),
    maplist(template, Public, Templates, Leaves),
    findall(Name-taken, member(Name = _, Bindings), Taken0),
    list_to_assoc(Taken0, Taken),
    foldl(name_leaves, Public, Leaves, Named, s(Taken, Names, Links), s(_, ListNames, [])),
    maplist(shown, Public, Templates, Named, Shown),
    foldl(list_goal, Public, Named, s(ListNames, Lists, Members), s([], [], [])).

is_private(Name = _) :- sub_atom(Name, 0, _, _, '_').

shown(Name = _, Template, Vars, shown(Name, Template, Vars)).

% The value with a hole for each leaf, and each leaf with the path to it.
template(_ = Value, Hole-Template, Leaves) :-
    (   cyclic_term(Value)
    ->  Template = cyclic, Leaves = []
    ;   phrase(holes(Value, [], Hole, Template), Leaves)
    ).

holes(Term, Path, Hole, Hole) --> { is_leaf(Term) }, !, [Path-Term].
holes(Term, Path, Hole, Template) --> { is_list(Term) }, !, parts(Term, 1, Path, Hole, Template).
holes(Term, Path, Hole, Template) --> { compound(Term), \+ is_dict(Term) }, !,
    { compound_name_arguments(Term, Name, Arguments) },
    parts(Arguments, 1, Path, Hole, Templates),
    { compound_name_arguments(Template, Name, Templates) }.
holes(Term, _, _, Term) --> [].

parts([], _, _, _, []) --> [].
parts([Part|Parts], Index, Path, Hole, [Template|Templates]) -->
    holes(Part, [Index|Path], Hole, Template),
    { Next is Index + 1 },
    parts(Parts, Next, Path, Hole, Templates).

name_leaves(Name = _, Leaves, Vars, State0, State) :-
    foldl(name_leaf(Name), Leaves, Vars, State0, State).

% A variable keeps the name that an earlier list gave it.
name_leaf(Owner, [_|_]-Leaf, Leaf, State, State) :-
    get_attr(Leaf, tallyfd_answer, named(Earlier)), Earlier \== Owner, !.
name_leaf(Owner, Path-Leaf, Var, s(Taken0, [Name = Var|Names], Links0), s(Taken, Names, Links)) :-
    leaf_name(Path, Owner, Taken0, Name),
    put_assoc(Name, Taken0, taken, Taken),
    (   get_attr(Leaf, tallyfd_answer, unnamed)
    ->  set_state(named(Owner), Leaf), Var = Leaf, Links0 = Links
    ;   Links0 = [Var = Leaf|Links]
    ).

leaf_name([], Owner, _, Owner) :- !.
leaf_name(Path, Owner, Taken, Name) :-
    (   atom_concat(Stem, s, Owner) -> true ; Stem = Owner ),
    (   sub_atom(Stem, _, 1, 0, Last), char_type(Last, digit) -> Gap = '_' ; Gap = '' ),
    reverse(Path, Indexes),
    atomic_list_concat(Indexes, '_', Place),
    atomic_list_concat([Stem, Gap, Place], Wanted),
    free_name(Wanted, Taken, Name).

free_name(Wanted, Taken, Name) :-
    (   get_assoc(Wanted, Taken, _)
    ->  atom_concat(Wanted, '_', Longer), free_name(Longer, Taken, Name)
    ;   Name = Wanted
    ).

list_goal(Name = Value, Vars, State0, State) :-
    (   Vars = [_|_], is_list(Value), acyclic_term(Value),
        flatten(Value, Items), maplist(is_leaf, Items)
    ->  State0 = s([Name = List|Names], [List = Vars|Lists], [Items-Vars|Members]),
        State = s(Names, Lists, Members)
    ;   State = State0
    ).
