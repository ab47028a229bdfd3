/*  Loads a program that may be written as a script, with a main goal that runs when it is loaded.

    The goal to count is another, so such a directive matters only for what it sets up. One that
    can set up nothing is skipped. Any other runs until it ends, halts or asks for input.
*/
:- module(tallyfd_script, [load_program/1]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs)).
:- use_module(library(prolog_wrap)).
:- use_module(channel).

:- dynamic loading/0, load_failed/0, unfinished/0.
:- multifile user:message_hook/3, system:term_expansion/2.

load_program(Program) :-
    % Expansion would turn the constraints into calls of the library's inner predicates. The flag
    % was renamed after version 9.1.18.
    create_prolog_flag(clpfd_goal_expansion, false, []),
    create_prolog_flag(optimise_clpfd, false, []),
    set_prolog_flag(encoding, utf8),
    findall(Head, empty_predicate(Head), Hooks),
    wrap_predicate(system:halt(Status), tallyfd, _, throw(error(script_halts(Status), _))),
    setup_call_cleanup(assertz(loading), load_files(user:Program, []),
                       ( retractall(loading), unwrap_predicate(system:halt/1, tallyfd) )),
    (   load_failed -> throw(not_loaded(Program)) ; true ),
    forall(( unfinished, empty_predicate(Head), \+ memberchk(Head, Hooks) ), guard(Head)).

% After any other error, Prolog prints it with its place, and would go on without that clause.
user:message_hook(Message, Kind, _) :-
    loading,
    (   ends_directive(Message) -> true ; Kind == error, assertz(load_failed), fail ).

ends_directive(Message) :-
    sub_term(Error, Message),
    nonvar(Error),
    (   Error = script_halts(Status)
    ->  ( Status == 0 -> true ; assertz(unfinished) )
    ;   asks_for_input(Error), assertz(unfinished)
    ), !.

system:term_expansion(Term, (:- Guarded)) :-
    loading,
    ( Term = (:- Directive) -> true ; Term = (?- Directive) ),
    callable(Directive),
    Directive \= _:_,
    prolog_load_context(module, Module),
    module_property(Module, class(user)),
    (   Directive = initialization(Goal)
    ->  Guarded = initialization(tallyfd_script:set_up(Module:Goal))
    ;   (   functor(Directive, Name, _), memberchk(Name, [',', ;, catch, forall, halt, once, time])
        ;   own_predicate(Module:Directive)
        )
    ->  Guarded = tallyfd_script:set_up(Module:Directive)
    ).

set_up(Goal) :-
    (   may_set_up([Goal], [])
    ->  catch(Goal, Error, ( ends_directive(Error) -> true ; throw(Error) ))
    ;   true
    ).

own_predicate(Module:Head) :-
    current_predicate(_, Module:Head),
    \+ predicate_property(Module:Head, imported_from(_)),
    module_property(Module, class(user)),
    \+ sub_atom(Module, 0, _, _, tallyfd).

% Every name in a term is taken for a call, of any of the program's predicates with that name.
may_set_up(Terms, Seen) :-
    setof(Name, new_name(Terms, Seen, Name), Names),
    (   member(Name, Names), changes_state(Name), \+ own_body(Name, _)
    ->  true
    ;   findall(Body, ( member(Name, Names), own_body(Name, Body) ), Bodies),
        append(Names, Seen, All),
        may_set_up(Bodies, All)
    ).

new_name(Terms, Seen, Name) :-
    sub_term(Term, Terms),
    callable(Term),
    (   compound(Term) -> compound_name_arity(Term, Name, _) ; Name = Term ),
    atom(Name),
    \+ memberchk(Name, Seen).

own_body(Name, Body) :-
    current_predicate(Module:Name/Arity),
    functor(Head, Name, Arity),
    own_predicate(Module:Head),
    \+ predicate_property(Module:Head, number_of_rules(0)),
    rule(Module:Head, Body).

changes_state(Name) :-
    member(Start, [ abolish, add_, assert, attach, b_set, chdir, compile, consult, create_, db_,
                    discontiguous, dynamic, ensure_, erase, flag, import, initialization, load_,
                    multifile, nb_, op, process_, record, reexport, retract, set_, setenv, shell,
                    style_check, table, tell, thread_, use_, working_directory ]),
    sub_atom(Name, 0, _, _, Start), !.

% What the directive had yet to assert must not pass for a predicate with no solution.
empty_predicate(Module:Head) :-
    current_module(Module),
    own_predicate(Module:Head),
    predicate_property(Module:Head, dynamic),
    \+ predicate_property(Module:Head, multifile),
    predicate_property(Module:Head, number_of_clauses(0)).

guard(Head) :- wrap_predicate(Head, tallyfd, Real, (tallyfd_script:check_filled(Head), Real)).

check_filled(Module:Head) :-
    (   predicate_property(Module:Head, number_of_clauses(0))
    ->  functor(Head, Name, Arity), throw(never_asserted(Name/Arity))
    ;   true
    ).
