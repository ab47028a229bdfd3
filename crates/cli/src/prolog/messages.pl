/*  Words for errors, and for why Prolog labels by itself, with their places in the program.
*/
:- module(tallyfd_messages, [message/1]).
:- set_module(base(system)).
:- use_module(library(lists)).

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
    print_message_lines(current_output, '', First).
message(error(Ball)) :- format('the program throws ~W', [Ball, [quoted(true), max_depth(10)]]).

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
