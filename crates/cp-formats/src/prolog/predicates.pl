/*  What the interpreter knows about each predicate. Whatever is not listed here is taken to look
    at its arguments and to have side effects, so a gap costs time and never changes a count.
*/
:- module(tallyfd_predicates,
          [kind/3, ignores_labeling/2, only_prints/2, as_constraint/2, as_equation/3, is_total/1]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(record).

:- dynamic known/3.

%!  kind(+Goal, +Module, -Kind) is det.
kind(Goal, Module, Kind) :- known(Goal, Module, Known), !, Kind = Known.
kind(Goal, Module, Kind) :-
    callable(Goal),
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    predicate_property(Module:Head, defined),
    predicate_property(Module:Head, implementation_module(Home)), !,
    once(classify(Home, Head, Name/Arity, Found)),
    assertz(known(Head, Module, Found)),
    Kind = Found.
kind(_, _, opaque).

classify(Home, Head, _, constraint) :- constraint(Home:Head).
classify(tallyfd_weights, _, weight/2, constraint).
classify(Home, _, Name/Arity, Kind) :-
    \+ module_property(Home, class(user)),
    listed(Kind, Predicates),
    ( memberchk(Name/Arity, Predicates) ; memberchk(Name, Predicates) ).
classify(Home, Head, _, clauses(Home, Owner, Modes)) :-
    module_property(Home, class(Class)),
    (   Class == user -> Owner = program
    ;   memberchk(Home, [apply, yall, tallyfd_dialects]) -> Owner = caller
    ;   Class == library, Owner = library
    ),
    \+ ( member(Property, [foreign, tabled, ssu, det, wrapped(_)]),
         predicate_property(Home:Head, Property) ),
    (   predicate_property(Home:Head, meta_predicate(Declared))
    ->  Declared =.. [_|Modes]
    ;   \+ predicate_property(Home:Head, transparent), Modes = []
    ).
classify(_, _, _, opaque).

listed(labeling, [label/1, labeling/2, indomain/1]).
listed(control, [call, once/1, ignore/1, not/1, forall/2, time/1]).
listed(output, [ write/1, writeln/1, writeq/1, print/1, write_canonical/1, write_term/2, nl/0,
                 tab/1, put_char/1, format/1, format/2, portray_clause/1, flush_output/0 ]).
listed(stream, [ write/2, writeln/2, writeq/2, nl/1, tab/2, put_char/2, format/3,
                 flush_output/1 ]).
% These measure the run, and have no effect on it.
listed(clock, [statistics/2, get_time/1]).
% These give the same answers whether a constrained variable gets its value before or after.
listed(pure, [true/0, fail/0, false/0, (=)/2, flatten/2, transpose/2]).
% These look no deeper than the top of each argument, or the spine of a list.
listed(shallow, [ var/1, nonvar/1, integer/1, number/1, float/1, atom/1, atomic/1, compound/1,
                  callable/1, string/1, is_list/1, length/2, '$skip_list'/3, '$seek_list'/4,
                  arg/3 ]).
listed(comparison, [(==)/2, (\==)/2, (\=)/2]).
% These look at values, but have no side effects.
listed(function, [ (is)/2, (=:=)/2, (=\=)/2, (<)/2, (=<)/2, (>)/2, (>=)/2, (@<)/2, (@=<)/2,
                   (@>)/2, (@>=)/2, compare/3, succ/2, plus/3, between/3, numlist/3, sum_list/2,
                   ground/1, functor/3, (=..)/2, copy_term/2, copy_term_nat/2, term_variables/2,
                   memberchk/2, sort/2, sort/4, msort/2, keysort/2, atom_length/2, atom_chars/2,
                   atom_codes/2, atom_concat/3, atom_number/2, atomic_list_concat, char_code/2,
                   number_codes/2, strip_module/3 ]).

%!  ignores_labeling(+Kind, +Goal) is semidet.
%
%   Goal may run before a labeling that stands in front of it.
ignores_labeling(pure, _).
ignores_labeling(clock, Goal) :- ignores_labeling(function, Goal).
ignores_labeling(shallow, Goal) :- \+ ( arg(_, Goal, Argument), attvar(Argument) ).
ignores_labeling(comparison, Goal) :-
    Goal =.. [_, Left, Right],
    ( ?=(Left, Right) -> true ; ignores_labeling(function, Goal) ).
ignores_labeling(function, Goal) :-
    term_variables(Goal, Vars),
    \+ ( member(Var, Vars), attvar(Var) ).

%!  only_prints(+Goal, +Module) is semidet.
%
%   Goal succeeds once and binds nothing, whatever values it is given.
only_prints(Goal, _) :- var(Goal), !, fail.
only_prints(true, _) :- !.
only_prints((First, Second), Module) :- !, only_prints(First, Module), only_prints(Second, Module).
only_prints((Test -> Then ; Else), Module) :- !,
    nonvar(Test), as_constraint(Test, _), only_prints((Then, Else), Module).
only_prints(Goal, Module) :-
    kind(Goal, Module, Kind),
    (   Kind == stream
    ->  arg(1, Goal, Stream), ( Stream == user_output -> true ; Stream == user_error )
    ;   Kind == output
    ).

%!  as_constraint(+Test, -Constraint) is semidet.
%
%   The constraint that says the same as Test, once all its variables are integers.
as_constraint(Test, Constraint) :-
    Test =.. [Name, Left, Right],
    (   memberchk(Name-Relation, [(==)-(#=), (\==)-(#\=), (\=)-(#\=)])
    ->  maplist(is_operand, [Left, Right])
    ;   memberchk(Name-Relation,
                  [(=:=)-(#=), (=\=)-(#\=), (<)-(#<), (=<)-(#=<), (>)-(#>), (>=)-(#>=)]),
        maplist(is_total, [Left, Right])
    ),
    Constraint =.. [Relation, Left, Right].

%!  as_equation(+Goal, -Result, -Value) is semidet.
%
%   Goal makes Result equal to Value, once the variables of Value are integers.
as_equation(Result is Value, Result, Value) :- is_total(Value).
as_equation(sum_list(Items, Result), Result, Value) :-
    is_list(Items), maplist(is_total, Items), foldl(added, Items, 0, Value).

added(Item, Sum, Sum + Item).

is_operand(Term) :- ( attvar(Term) -> true ; integer(Term) ).

% Prolog and the library give it the same value, whatever integers its variables are.
is_total(Term) :- is_operand(Term), !.
is_total(Term) :-
    compound(Term),
    compound_name_arguments(Term, Name, Arguments),
    length(Arguments, Arity),
    (   memberchk(Name, [//, div, mod, rem])
    ->  Arguments = [_, Divisor], integer(Divisor), Divisor =\= 0
    ;   memberchk(Name/Arity, [(+)/2, (-)/2, (-)/1, (*)/2, abs/1, min/2, max/2])
    ),
    maplist(is_total, Arguments).
