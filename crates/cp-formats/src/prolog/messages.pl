/*  Words for errors, and for why a labeling is not deferred, with their places in the program.
*/
:- module(tallyfd_messages, [message/1]).
:- set_module(base(system)).
:- use_module(library(lists)).
:- use_module(channel).

message(slow(at(_, Goal, Clause))) :-
    ( callable(Goal) -> functor(Goal, Name, Arity) ; Name/Arity = call/1 ),
    format('what follows needs the values:~n'),
    place(Goal, Clause),
    (   Goal == ! -> write('the cut') ; format('~q', [Name/Arity]) ).
message(slow(unrecorded)) :- write('a coroutine or a propagator of its own waits for the values').
message(slow(unbounded_witness)) :- write('an unlabelled variable has no finite domain').
message(slow(_)) :- write('what follows the labeling runs too long without the values').
message(error(at(Error, Goal, Clause))) :- place(Goal, Clause), message(error(Error)).
message(error(unbounded(Name))) :-
    format('--goal: a variable in ~w has no finite domain, so it cannot be labelled', [Name]).
message(error(nothing_counted)) :-
    write('--goal: the goal has constrained variables, but none is counted, since it neither \c
           labels nor returns any. Make them an argument of the goal, or label them. To ask only \c
           whether there is a solution, add label([]).').
message(error(other_solver(Name, Module))) :-
    format('--goal: a variable in ~w is constrained by ~w, which tallyfd cannot label. Label it \c
            in the goal, or use library(clpfd).', [Name, Module]).
message(error(no_verdict(Cause))) :-
    format('--goal: an answer counts only if its unlabelled variables can have values, and \c
            tallyfd cannot tell: ~w', [Cause]).
message(error(not_loaded(Program))) :- format('Prolog cannot load ~w', [Program]), dialect.
message(error(never_asserted(Predicate))) :-
    format('~q has no clauses, and a directive that may have asserted them was ended where it \c
            asked for input or gave up. Assert them in the goal.', [Predicate]).
message(error(error(Formal, _))) :-
    asks_for_input(Formal),
    write('the goal asks for input, and none can be given. Pass it as an argument of the goal.').
message(error(refused(Format, Arguments))) :- format(Format, Arguments).
message(error(error(Formal, Context))) :-
    % The interpreter's own predicates would only mislead.
    (   nonvar(Context), Context = context(Caller, Detail),
        ( Formal = existence_error(procedure, _) ; Caller == system:clause/3 )
    ->  Shown = context(_, Detail)
    ;   Shown = Context
    ),
    phrase(prolog:translate_message(error(Formal, Shown)), Lines),
    (   Formal = resource_error(_), append(First, [nl|_], Lines) -> true ; First = Lines ),
    with_output_to(string(Text), print_message_lines(current_output, '', First)),
    split_string(Text, "", "\n", [Trimmed]),
    write(Trimmed),
    (   is_foreign(Formal) -> dialect ; true ).
message(error(Ball)) :- format('the program throws ~W', [Ball, [quoted(true), max_depth(10)]]).

is_foreign(existence_error(procedure, Predicate)) :-
    strip_module(Predicate, _, Name/_),
    (   sub_atom(Name, 0, _, _, fd_)
    ;   memberchk(Name, [ alldifferent, all_different, all_distinct, assignment, count, cumulatives,
                          labeling, maximize, maximum, minimize, minimum, nvalue, search, table ])
    ).
is_foreign(domain_error(Kind, _)) :-
    memberchk(Kind, [clpfd_domain, clpfd_expression, labeling_option]).
is_foreign(type_error(clpfd_domain, _)).

dialect :-
    write('\nThe program runs in SWI-Prolog. If it was written for another Prolog, respell its \c
           constraints as in library(clpfd): `Xs ins 1..9`, `X // 2`, \c
           `all_different(Xs)`, `labeling([ff, min(Cost)], Xs)`.').

place(_, goal) :- !, write('--goal: ').
place(Goal, Clause) :-
    (   clause_property(Clause, file(File)), clause_property(Clause, line_count(Start))
    ->  (   catch(goal_line(Goal, Clause, Line), _, fail) -> true ; Line = Start ),
        working_directory(Here, Here),
        (   atom_concat(Here, Near, File) -> true ; Near = File ),
        format('~w:~d: ', [Near, Line])
    ;   true
    ),
    (   clause_property(Clause, predicate(_:Predicate)) -> format('in ~q: ', [Predicate]) ; true ).

% The line of the goal, if only one in the clause can be meant.
goal_line(Goal, Clause, Line) :-
    clause_info(Clause, File, term_position(_, _, _, _, [_, Position]), _),
    clause(_, Body, Clause),
    copy_term_nat(Goal, Plain),
    findall(Offset, goal_offset(Body, Position, Plain, Offset), [Offset]),
    setup_call_cleanup(open(File, read, Stream),
                       ( read_string(Stream, Offset, _), line_count(Stream, Line) ),
                       close(Stream)).

goal_offset(Body, parentheses_term_position(_, _, Position), Goal, Offset) :- !,
    goal_offset(Body, Position, Goal, Offset).
goal_offset(Body, Position, Goal, Offset) :- \+ Body \= Goal, !, arg(1, Position, Offset).
goal_offset(Body, term_position(_, _, _, _, Positions), Goal, Offset) :-
    functor(Body, Name, _),
    memberchk(Name, [',', ;, ->, *->, \+]),
    nth1(Index, Positions, Position),
    arg(Index, Body, Part),
    goal_offset(Part, Position, Goal, Offset).
