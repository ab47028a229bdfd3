/*  Loads a program and reports the alternatives of a goal.

    swipl main.pl -- run FOLDER PROGRAM DEAD_ENDS ENOUGH [NAME VALUE]

    The goal is in FOLDER/goal. The run may end after ENOUGH answers that Prolog has labelled.
*/
:- module(tallyfd_main, []).
:- set_module(base(system)).
:- use_module(library(lists)).
:- use_module(interpreter).
:- use_module(record).
:- use_module(report).

:- dynamic loading/0, load_failed/0.
:- multifile user:message_hook/3.

% Prolog prints the error with its place, and would go on without that clause.
user:message_hook(_, error, _) :- loading, assertz(load_failed), fail.

main :-
    % As an exception, the limit on processor time could be caught by the program.
    catch(on_signal(xcpu, _, default), _, true),
    current_prolog_flag(argv, Words),
    once(append(_, [run, Folder, Program, DeadEnds, Enough|Setting], Words)),
    set_prolog_flag(argv, [swipl]),
    start_report(Folder, DeadEnds),
    atom_number(Enough, Rows),
    catch(report(Folder, Program, Rows, Setting), Error, report_error(Error)),
    halt.

report(Folder, Program, Enough, Setting) :-
    start_recording,
    load(Program),
    read_goal(Folder, Goal, Variables),
    set_variable(Setting, Variables, Bindings),
    (   alternative(Goal, Bindings, Answer),
        surely(report_answer(Answer)),
        rows_reported(Rows), Rows >= Enough
    ->  true
    ;   true
    ),
    surely(end_report).

load(Program) :-
    % Expansion would turn the constraints into calls of the library's inner predicates.
    set_prolog_flag(clpfd_goal_expansion, false),
    set_prolog_flag(encoding, utf8),
    setup_call_cleanup(assertz(loading), load_files(user:Program, []), retractall(loading)),
    (   load_failed -> throw(refused('Prolog cannot load ~w', [Program])) ; true ),
    % The goal may use the library even if the program is a module that keeps it to itself.
    set_prolog_flag(warn_override_implicit_import, false),
    use_module(user:library(clpfd)).

read_goal(Folder, Goal, Variables) :-
    atom_concat(Folder, '/goal', Path),
    open(Path, read, Stream, [encoding(utf8)]),
    read_string(Stream, _, Text),
    close(Stream),
    catch(term_string(Read, Text, [ variable_names(Variables), subterm_positions(Position),
                                    module(user) ]),
          Error, throw(at(Error, true, goal))),
    (   Read == end_of_file -> throw(refused('--goal is empty', [])) ; true ),
    arg(2, Position, End),
    sub_string(Text, End, _, 0, After),
    (   split_string(After, "", ". \t\r\n", [Rest]), ( Rest == "" ; string_code(1, Rest, 0'%) )
    ->  true
    ;   throw(refused('--goal: text follows the full stop: join goals with commas', []))
    ),
    (   nonvar(Read), Read = (?- Goal) -> true ; Goal = Read ).

% `--for n=1..8` sets N.
set_variable([], Bindings, Bindings).
set_variable([Given, Text], Variables, Bindings) :-
    atom_number(Text, Value),
    sub_atom(Given, 0, 1, _, First), sub_atom(Given, 1, _, 0, Rest),
    upcase_atom(First, Capital), atom_concat(Capital, Rest, Name),
    (   selectchk(Name = Value, Variables, Bindings)
    ->  true
    ;   throw(refused('--goal has no variable ~w', [Name]))
    ).
