/*  Turns the state of a goal that has succeeded into plain data: the goals of a model, and how to
    print the goal's variables from its solutions.

    Each integer or constrained variable within a goal's variable is a named variable of the model:
    X itself, Q2 in Qs, or Row2_3 in Rows. Even a fixed one is, so that alternatives agree on names.
*/
:- module(tallyfd_answer, [answer/3, failed_answer/4, is_finite/1, is_objective/1]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).
:- use_module(record).
:- use_module(unlabelled).

is_finite(Var) :- ( var(Var) -> fd_size(Var, Size), integer(Size) ; integer(Var) ).

is_objective(Option) :- nonvar(Option), ( Option = min(_) -> true ; Option = max(_) ).

%!  answer(+Bindings, +Labelings, -Answer) is det.
%
%   With no labeling left to do, Answer is row(Shape, Values): one solution. Otherwise it is
%   model(Shape, Goals, Senses, Agreement). A Shape is shape(Shown, Names, Lists).
answer(Bindings, [], row(Shape, Links)) :- !,
    copy_term_nat(Bindings, Plain),
    shape(Plain, Shape, Links, _).
answer(Bindings, Labelings, Answer) :-
    goal_variables(Bindings, Free),
    constraints_on(Labelings-Free, Posted),
    foldl(stated, Posted, Goals, []),
    maplist(arg(2), Labelings, Labelled),
    undetermined(Labelled, Goals, Open, Agreement),
    (   maplist(is_finite, Open) -> true ; throw(unbounded_witness) ),
    maplist(repeated, Goals, Repeated),
    bounds(Goals, Labelled-Open-Repeated, Bounded),
    model(Bindings, Bounded, Labelings, Agreement, Answer).

% Prolog may have derived a finite domain where tallyfd would not, so that is stated too.
bounds(Goals, Needed, Bounded) :-
    include(gives_bounds, Goals, Domains),
    term_variables(Domains, Given),
    term_variables(Given-Needed, All),
    append(Given, Derived, All),
    convlist(current_domain, Derived, Extra),
    append(Goals, Extra, Bounded).

gives_bounds(Goal) :-
    is_domain(Goal), arg(2, Goal, Domain), \+ ( sub_term(End, Domain), memberchk(End, [inf, sup]) ).

% Bounds alone say little about a variable that stands twice in an equation.
repeated(Goal, Vars) :-
    (   Goal = (_ #= _)
    ->  term_singletons(Goal, Once), term_variables(Once-Goal, All), append(Once, Vars, All)
    ;   Vars = []
    ).

current_domain(Var, Var in Least..Most) :-
    fd_inf(Var, Least), fd_sup(Var, Most), maplist(is_leaf, [Least, Most]).

%!  failed_answer(+Bindings, +Goal, -Size, -Answer) is det.
%
%   The model that posting Goal has just shown to have no solution.
failed_answer(Bindings, Goal, Size, Answer) :-
    Goal \= dif(_, _),
    goal_variables(Bindings, Free),
    is_recorded(Goal-Free),
    constraints_on(Goal-Free, Posted),
    foldl(stated, Posted, Goals, [Goal]),
    (   ground(Goal) -> Size = 0 ; length(Goals, Size) ),
    model(Bindings, Goals, [labeling([], Free)], sure, Answer).

goal_variables(Bindings, Free) :- term_variables(Bindings, Vars), include(is_finite, Vars, Free).

% What is left to say of a constraint, now that some of its variables have values.
stated(Goal) --> { ground(Goal) }, !.
stated(Left #= Right) --> { Left == Right, var(Left) }, !.
stated(Items ins Domain) --> !, { include(var, Items, Vars) }, [Vars ins Domain].
stated(Var in_set Set) --> !, { fdset_to_range(Set, Domain) }, [Var in Domain].
stated(zcompare(Order, _, _)) --> { var(Order) }, !, { throw(unrecorded) }.
stated(dif(Left, Right)) --> !,
    (   { unifiable(Left, Right, Pairs), maplist(integer_pair, Pairs, Lefts, Rights) }
    ->  ( { Pairs = [One = Other] } -> [dif(One, Other)] ; [dif(Lefts, Rights)] )
    ;   []
    ).
stated(Goal) --> [Goal].

integer_pair(Left = Right, Left, Right) :- fd_var(Left), ( fd_var(Right) -> true ; integer(Right) ).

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

is_leaf(Term) :- ( var(Term) -> attvar(Term) ; integer(Term), abs(Term) < 1 << 63 ).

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
