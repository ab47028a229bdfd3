/*  Loads a program and reports the alternatives of a goal.

    swipl main.pl -- run FOLDER PROGRAM DEAD_ENDS ENOUGH [NAME VALUE]...

    The goal is in FOLDER/goal. The run may end after ENOUGH answers that are single solutions.
*/
:- module(tallyfd_main, []).
:- set_module(base(system)).
:- use_module(library(lists)).
:- use_module(channel).
:- use_module(dialects, []).
:- use_module(interpreter).
:- use_module(labeling).
:- use_module(record).
:- use_module(report).
:- use_module(script).

main :-
    % As an exception, the limit on processor time could be caught by the program.
    catch(on_signal(xcpu, _, default), _, true),
    current_prolog_flag(argv, Words),
    once(append(_, [run, Folder, Program, DeadEnds, Enough|Settings], Words)),
    set_prolog_flag(argv, [swipl]),
    open_channel,
    start_report(DeadEnds),
    atom_number(Enough, Rows),
    catch(report(Folder, Program, Rows, Settings), Error, report_error(Error)),
    halt(0).

% Saves what is loaded in the file that the last argument names. `swipl -x` starts from it.
save :-
    current_prolog_flag(argv, Words),
    last(Words, File),
    qsave_program(File, [autoload(false), class(development), goal(true), init_file(none)]).

report(Folder, Program, Enough, Settings) :-
    start_recording,
    start_labeling,
    tallyfd_dialects:offer_dialects,
    load_program(Program),
    read_goal(Folder, Goal, Variables),
    tallyfd_dialects:settle_dialect(Goal),
    set_variables(Settings, Variables, Bindings),
    (   alternative(Goal, Bindings, Answer),
        surely(report_answer(Answer)),
        rows_reported(Rows), Rows >= Enough
    ->  true
    ;   true
    ),
    surely(end_report).

read_goal(Folder, Goal, Variables) :-
    atom_concat(Folder, '/goal', Path),
    open(Path, read, Stream, [encoding(utf8)]),
    read_string(Stream, _, Text),
    close(Stream),
    (   tallyfd_dialects:strings_are_chars -> Quoted = [double_quotes(chars)] ; Quoted = [] ),
    catch(term_string(Read, Text, [ variable_names(Variables), subterm_positions(Position),
                                    module(user)|Quoted ]),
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
set_variables([], Bindings, Bindings).
set_variables([Given, Text|Settings], Variables, Bindings) :-
    atom_number(Text, Value),
    sub_atom(Given, 0, 1, _, First), sub_atom(Given, 1, _, 0, Rest),
    upcase_atom(First, Capital), atom_concat(Capital, Rest, Name),
    (   selectchk(Name = Value, Variables, Others)
    ->  set_variables(Settings, Others, Bindings)
    ;   throw(refused('--goal has no variable ~w', [Name]))
    ).
