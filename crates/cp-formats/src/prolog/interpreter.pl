/*  Runs a goal, and leaves its labeling to tallyfd wherever that cannot change the answers.

    It is a meta-interpreter over a list of goals, so that a labeling goal has in hand all that
    follows it. That rest is tried with the labeling deferred. Unifications and constraints commute
    with labeling, plain arithmetic on labelled variables becomes constraints, and printing is
    skipped. Anything else that could tell the difference, such as a cut, a side effect or another
    look at a constrained variable, ends the attempt. The engine then lists that labeling's
    solutions for Prolog to go on from, as it does within findall/3, a condition or the like: see
    `labeling.pl`. Either way, the alternatives' counts add up to the same number.
*/
:- module(tallyfd_interpreter, [alternative/3]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).
:- use_module(library(occurs)).
:- use_module(library(prolog_wrap)).
:- use_module(answer).
:- use_module(predicates).
:- use_module(record).
:- use_module(report).
:- use_module(stated).

%!  alternative(+Goal, +Bindings, -Answer) is nondet.
%
%   Errors are thrown as at(Error, Goal, Clause).
alternative(Goal, Bindings, Answer) :-
    b_setval(tallyfd_deferred, []),
    term_variables(Goal, Vars),
    b_setval(tallyfd_goal, Vars-Bindings),
    (   current_predicate(clpb:labeling/1)
    ->  wrap_predicate(clpb:labeling(_), tallyfd, Real, (tallyfd_record:note_labeling, Real))
    ;   true
    ),
    run([call(Goal)-frame(user, no_cut, goal)|finish], Answer).

% A frame(Module, Cut, Clause) says where a goal stands. Clause is the program's nearest one.
run([], _).
run([Goal-Frame|Rest], Answer) :- step(Goal, Frame, Rest, Next), run(Next, Answer).
run(finish, Answer) :- finish(Next), run(Next, Answer).
run(label_rest, Answer) :- label_rest(Next), run(Next, Answer).
run(done(Answer), Answer).

deferring :- b_getval(tallyfd_deferred, [_|_]).

skips_printing :-
    (   deferring -> true
    ;   has_labelled, current_output(Stream), stream_property(Stream, alias(user_error))
    ).

give_up(Goal, frame(_, _, Clause)) :- throw(at(needs_values, Goal, Clause)).

natively(Goal, frame(Module, _, Clause)) :-
    catch(Module:Goal, Error, throw(at(Error, Goal, Clause))).

step(Goal, Frame, _, _) :- var(Goal), !, natively(Goal, Frame).
step((First, Second), Frame, Rest, [First-Frame, Second-Frame|Rest]) :- !.
step(Module:Goal, frame(_, Cut, Clause), Rest, [Goal-frame(Module, Cut, Clause)|Rest]) :-
    atom(Module), !.
step(!, Frame, Rest, Rest) :- !,
    Frame = frame(_, cut(Choice, Time), _),
    commit(Time, !, Frame),
    prolog_cut_to(Choice).
step(Goal, frame(Module, _, _), Rest, Rest) :- skips_printing, only_prints(Goal, Module), !.
step((Left ; Right), Frame, Rest, Next) :- !,
    (   subsumes_term((_ -> _), Left)
    ->  Left = (If -> Then),
        (   holds(If, Frame) -> Next = [Then-Frame|Rest] ; Next = [Right-Frame|Rest] )
    ;   subsumes_term((_ *-> _), Left)
    ->  Left = (If *-> Then),
        (   deferring -> give_up(If, Frame) ; true ),
        (   natively(If, Frame) *-> Next = [Then-Frame|Rest] ; Next = [Right-Frame|Rest] )
    ;   ( Next = [Left-Frame|Rest] ; Next = [Right-Frame|Rest] )
    ).
step((If -> Then), Frame, Rest, [Then-Frame|Rest]) :- !, holds(If, Frame).
step((If *-> Then), Frame, Rest, [call(If)-Frame, Then-Frame|Rest]) :- !.
step(\+ Goal, Frame, Rest, Rest) :- !, \+ holds(Goal, Frame).
step(Goal, Frame, Rest, Next) :-
    Frame = frame(Module, _, _),
    kind(Goal, Module, Kind),
    call_kind(Kind, Goal, Frame, Rest, Next).

holds(Goal, Frame) :-
    (   deferring
    ->  clock(Time), once(run([call(Goal)-Frame], _)), commit(Time, Goal, Frame)
    ;   once(natively(Goal, Frame))
    ).

% A choice that was made without restricting any variable is right for all their values.
commit(Time, Goal, Frame) :- ( deferring, \+ clock(Time) -> give_up(Goal, Frame) ; true ).

barrier(cut(Choice, Time)) :- clock(Time), prolog_current_choice(Choice).

call_kind(control, Goal, Frame, Rest, [Body-frame(Module, Cut, Clause)|Rest]) :- !,
    Frame = frame(Module, _, Clause),
    natively(tallyfd_interpreter:control(Goal, Body), Frame),
    barrier(Cut).
call_kind(labeling, Goal, Frame, Rest, Next) :- !, label_goal(Goal, Frame, Rest, Next).
call_kind(constraint, Goal, Frame, Rest, Rest) :- !,
    (   natively(Goal, Frame) *-> true ; dead_end(Goal), fail ).
call_kind(clauses(Home, Owner, Modes), Goal, Frame, Rest, [Body-frame(Home, Cut, Clause)|Rest]) :-
    ( Owner \== library ; deferring ), !,
    Frame = frame(Module, _, Caller),
    qualified(Modes, Module, Goal, Head),
    barrier(Cut),
    catch(clause(Home:Head, Body, Own), Error, throw(at(Error, Goal, Caller))),
    (   Owner == program, functor(Head, Name, _), \+ sub_atom(Name, 0, _, _, '__aux')
    ->  Clause = Own
    ;   Clause = Caller
    ).
call_kind(Kind, Goal, Frame, Rest, Rest) :-
    (   ( \+ deferring ; ignores_labeling(Kind, Goal) )
    ->  natively(Goal, Frame)
    ;   memberchk(Kind, [comparison, function]), as_constraint(Goal, Constraint), is_labelled(Goal)
    ->  natively(clpfd:Constraint, Frame)
    ;   Kind == function, as_equation(Goal, Result, Value), is_labelled(Value)
    ->  natively(clpfd:(#(Result) #= Value), Frame),
        (   fd_inf(Result, Least), fd_sup(Result, Most), max(abs(Least), abs(Most)) < 1 << 62
        ->  defer(labeling([], [Result]), Frame)
        ;   give_up(Goal, Frame)
        )
    ;   give_up(Goal, Frame)
    ).

control(once(Goal), (Goal -> true)) :- !.
control(ignore(Goal), (Goal -> true ; true)) :- !.
control(not(Goal), \+ Goal) :- !.
control(forall(Each, Test), \+ (Each, \+ Test)) :- !.
control(Call, Goal) :- Call =.. [_, Closure|Extra], extended(Closure, Extra, Goal).

extended(Closure, _, _) :- \+ callable(Closure), !, must_be(callable, Closure).
extended(Closure, [], Closure) :- !.
extended(Module:Closure, Extra, Module:Goal) :- !, extended(Closure, Extra, Goal).
extended(Closure, Extra, Goal) :- Closure =.. Parts, append(Parts, Extra, All), Goal =.. All.

qualified([], _, Goal, Goal) :- !.
qualified(Modes, Module, Goal, Head) :-
    Goal =.. [Name|Plain],
    maplist(qualify(Module), Modes, Plain, Arguments),
    Head =.. [Name|Arguments].

qualify(Module, Mode, Plain, Argument) :-
    (   ( integer(Mode) ; memberchk(Mode, [:, ^, //]) )
    ->  strip_module(Module:Plain, Own, Bare), Argument = Own:Bare
    ;   Argument = Plain
    ).

is_labelled(Term) :-
    b_getval(tallyfd_deferred, Labelings),
    maplist(arg(2), Labelings, Lists),
    term_variables(Lists, Labelled),
    term_variables(Labelled-Term, All),
    same_length(Labelled, All).

label_goal(Goal, Frame, Rest, Next) :-
    as_labeling(Goal, Labeling),
    Labeling = labeling(Options, _),
    (   ground(Labeling), \+ ( member(Option, Options), is_objective(Option) )
    ->  natively(Goal, Frame), Next = Rest
    ;   deferring
    ->  defer(Labeling, Frame), Next = Rest
    ;   catch(attempt(Labeling, Frame, Rest, Answers), Cause, (report_slow(Cause), fail))
    ->  member(Answer, Answers), Next = done(Answer)
    ;   natively(Goal, Frame), Next = Rest
    ).

as_labeling(indomain(Var), labeling([], [Var])).
as_labeling(label(Nested), labeling([], Vars)) :- label_list(Nested, Vars).
as_labeling(labeling(Options, Nested), labeling(Options, Vars)) :- label_list(Nested, Vars).

% The budget is for a recursion that ends only once the variables have values.
attempt(Labeling, Frame, Rest, Answers) :-
    b_getval(tallyfd_goal, Whole),
    (   is_recorded(Labeling-Rest-Whole) -> true ; throw(unrecorded) ),
    statistics(inferences, Spent),
    Budget is 20_000_000 + 2 * Spent,
    call_with_inference_limit(
        findall(Answer, (defer(Labeling, Frame), run(Rest, Answer)), Answers), Budget, Outcome),
    (   Outcome == inference_limit_exceeded -> throw(over_budget) ; true ).

defer(Labeling, Frame) :-
    (   is_plain(Labeling) -> true ; give_up(Labeling, Frame) ),
    Labeling = labeling(Options, _),
    maplist(define, Options),
    b_getval(tallyfd_deferred, Earlier),
    b_setval(tallyfd_deferred, [Labeling|Earlier]),
    note_labeling,
    tick.

% Prolog drops the solutions in which an objective is undefined.
define(Option) :-
    (   is_objective(Option), arg(1, Option, Value), \+ is_total(Value)
    ->  _ #= Value
    ;   true
    ).

% A goal that has labelled nothing has its constrained variables labelled now.
finish(Next) :-
    (   has_labelled -> conclude(Next) ; check_counted, note_labeling, Next = label_rest ).

% A goal that hides all its variables would count as 1, which is seldom what was meant.
check_counted :-
    b_getval(tallyfd_goal, Values-_),
    (   acyclic_term(Values),
        \+ ( sub_term(Term, Values), is_leaf(Term) ),
        constraints_on([], _, Hidden),
        catch(stated(Hidden, [_|_]), unrecorded, true)
    ->  throw(nothing_counted)
    ;   true
    ).

% Some variables get a finite domain only when others have values.
label_rest(Next) :-
    b_getval(tallyfd_goal, Goal-Bindings),
    term_variables(Goal, Vars),
    include(fd_var, Vars, Constrained),
    include(is_finite, Constrained, Finite),
    include(is_boolean, Vars, Booleans),
    (   deferring
    ->  conclude(Next)
    ;   Booleans \== []
    ->  Next = [labeling(Booleans)-frame(clpb, no_cut, goal)|label_rest]
    ;   member(Var, Vars), other_solver(Var, Module)
    ->  name_of(Var, Bindings, Name), throw(other_solver(Name, Module))
    ;   Constrained == []
    ->  conclude(Next)
    ;   Finite == []
    ->  Constrained = [Var|_], name_of(Var, Bindings, Name), throw(unbounded(Name))
    ;   Next = [label(Finite)-frame(clpfd, no_cut, goal)|label_rest]
    ).

is_boolean(Var) :- get_attr(Var, clpb, _).

other_solver(Var, Library) :-
    member(Module-Library, [bounds-'library(bounds)', clpqr_itf-'library(clpr) or library(clpq)']),
    get_attr(Var, Module, _).

name_of(Var, Bindings, Name) :-
    (   member(Name = Value, Bindings), sub_var(Var, Value) -> true ; Name = '_' ).

conclude(done(Answer)) :-
    b_getval(tallyfd_goal, _-Bindings),
    b_getval(tallyfd_deferred, Latest),
    reverse(Latest, Labelings),
    answer(Bindings, Labelings, Answer).

dead_end(Goal) :-
    b_getval(tallyfd_goal, _-Bindings),
    report_dead_end(Size, Answer, failed_answer(Bindings, Goal, Size, Answer)).
