/*  Tells tallyfd the answers of the goal, or why there are none to tell.
*/
:- module(tallyfd_report,
          [ start_report/1, report_answer/1, report_dead_end/3, report_slow/1, report_error/1,
            end_report/0, rows_reported/1, surely/1 ]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).
:- use_module(channel).
:- use_module(messages).

:- meta_predicate report_dead_end(-, -, 0), surely(0).
:- dynamic wants_dead_ends/0, dead_end/2, table_shape/2, table_row/1, was_slow/0.

% A table holds at most this many of the answers that are single solutions.
most_rows(4096).

% These end a goal that has answers without end.
most_models(100_000).
most_megabytes(128).

% A failure of our own must not pass for the goal's, which would lose answers.
surely(Goal) :-
    ( Goal -> true ; throw(refused('tallyfd cannot state an answer of this goal', [])) ).

start_report(DeadEnds) :-
    (   DeadEnds == true -> assertz(wants_dead_ends) ; true ),
    say(start).

rows_reported(Rows) :- flag(tallyfd_rows, Rows, Rows).

report_answer(Answer) :- retractall(wants_dead_ends), retractall(dead_end(_, _)), add(Answer).

add(row(Shape, Links)) :-
    maplist(link, Links, Vars, Values),
    most_rows(Most),
    (   table_shape(Same, SameVars), Same-SameVars =@= Shape-Vars,
        flag(tallyfd_table, Rows, Rows), Rows < Most
    ->  true
    ;   end_table, assertz(table_shape(Shape, Vars))
    ),
    flag(tallyfd_table, Before, Before + 1),
    flag(tallyfd_rows, All, All + 1),
    Number is Before + 1,
    assertz(table_row([Number|Values])).
add(model(Shape, Goals, Senses, Agreement)) :-
    end_table,
    forall(member(Sense, Senses), say(Sense)),
    (   Agreement == unsure -> say(unlabelled) ; true ),
    write_model(Shape, Goals).

link(Var = Value, Var, Value).

% The rows are numbered, since Prolog may give the same answer twice.
end_table :-
    retract(table_shape(shape(Shown, Names, Lists), Vars)), !,
    findall(Row, retract(table_row(Row)), Rows),
    flag(tallyfd_table, _, 0),
    (   Rows = [[_|Values]]
    ->  maplist(link, Links, Vars, Values), append(Links, [label(Vars)], Goals)
    ;   transpose(Rows, Columns),
        maplist(column_domain, [Answer|Vars], Columns, Domains),
        append(Domains, [tuples_in([[Answer|Vars]], Rows), label([Answer|Vars])], Goals)
    ),
    write_model(shape(Shown, ['_Answer' = Answer|Names], Lists), Goals).
end_table.

column_domain(Var, Values, Var in Least..Most) :- min_list(Values, Least), max_list(Values, Most).

write_model(shape(Shown, Names, Lists), Constraints) :-
    append(Lists, Constraints, Goals),
    maplist(mark_name, Names),
    term_variables(Goals, Vars),
    exclude(attvar, Vars, Nameless),
    foldl(number_variable, Nameless, Numbered, 1, _),
    append(Names, Numbered, All),
    maplist(write_shown, Shown),
    goals_text(Goals, All, Text),
    check_limits(Text),
    say(model, '~w', [Text]).

check_limits(Text) :-
    flag(tallyfd_models, Models, Models + 1),
    string_length(Text, Length),
    flag(tallyfd_bytes, Bytes, Bytes + Length),
    most_models(Most),
    most_megabytes(Megabytes),
    (   Models < Most, Bytes < Megabytes << 20
    ->  true
    ;   throw(refused('the goal has more than ~D alternatives, or more than ~d MiB of them',
                      [Most, Megabytes]))
    ).

mark_name(Name = Var) :- put_attr(Var, tallyfd_report, Name).

number_variable(Var, Name = Var, Number, Next) :-
    atom_concat('_V', Number, Name),
    Next is Number + 1.

write_shown(shown(Name, Template0, Vars)) :-
    maplist(marked_name, Vars, Names),
    atomic_list_concat(Names, ' ', Holes),
    copy_term_nat(Template0, Hole-Template),
    term_variables(Hole-Template, [_|Free]),
    maplist(link, Anonymous, Underscores, Free),
    maplist(=('_'), Underscores),
    term_text(Template, [variable_names(['_Hole_of_tallyfd' = Hole|Anonymous]), priority(699)],
              Text),
    say(shown, '~w\t~w\t~w', [Name, Holes, Text]).

marked_name(Var, Name) :- get_attr(Var, tallyfd_report, Name).

%!  report_dead_end(-Size, -Answer, :Goal) is det.
%
%   Until the first answer, keeps the largest model that Prolog has found to have no solution.
report_dead_end(Size, Answer, Goal) :-
    forall(( wants_dead_ends, catch(Goal, unrecorded, fail),
             \+ ( dead_end(Largest, _), Largest >= Size ) ),
           ( retractall(dead_end(_, _)), assertz(dead_end(Size, Answer)) )).

end_report :-
    end_table,
    forall(dead_end(_, Answer), ( say(failed), add(Answer) )),
    say(end).

%!  report_slow(+Cause) is det.
%
%   Says why a labeling is not deferred, the first time that one is not.
report_slow(_) :- was_slow, !.
report_slow(Cause) :- assertz(was_slow), write_message(slow, slow(Cause)).

report_error(Error) :- write_message(error, error(Error)).

write_message(Word, Message) :-
    with_output_to(string(Text), once(message(Message))),
    split_string(Text, "\n", "", Lines),
    atomic_list_concat(Lines, '\t', Line),
    say(Word, '~w', [Line]).
