/*  Questions that the engine answers while the program runs.
*/
:- module(tallyfd_engine, [solution/3, verdict/2, has_witness/1]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(lists)).
:- use_module(channel).
:- use_module(stated).

%!  solution(+Goals, +Labeling, -Outcome) is nondet.
%
%   Outcome is values(Values) for each solution in turn, or just refused(Cause).
solution(Goals, Labeling, Outcome) :-
    bounds(Goals, Goals-Labeling, Bounded),
    goals_text([Labeling|Bounded], [], Text),
    flag(tallyfd_listings, Id, Id + 1),
    call_cleanup(( ask(Id, say(list, '~w\t~w', [Id, Text]), First), outcome(First, Id, Outcome) ),
                 say(drop, '~w', [Id])).

outcome(refused(Codes), _, refused(Cause)) :- !, string_codes(Cause, Codes).
outcome(Batch, Id, values(Values)) :- row(Batch, Id, Values).

row(last(Rows), _, Row) :- member(Row, Rows).
row(more(Rows), Id, Row) :-
    (   member(Row, Rows)
    ;   ask(Id, say(more, '~w', [Id]), Next), row(Next, Id, Row)
    ).
row(refused(Codes), _, _) :- throw(refused('~s', [Codes])).

%!  verdict(+Goals, -Verdict) is det.
%
%   Verdict is `yes` if the goals have a solution, `no`, or refused(Cause).
verdict(Goals, Verdict) :-
    (   maplist(is_domain, Goals) -> Verdict = yes
    ;   solution(Goals, label([]), Outcome)
    ->  ( Outcome = values(_) -> Verdict = yes ; Verdict = Outcome )
    ;   Verdict = no
    ).

%!  has_witness(+Posted) is semidet.
%
%   The variables that are left in these constraints can have values. Where their domains have no
%   end, a solution with values near the bounds shows that, and nothing can show the opposite.
has_witness(Posted) :-
    exclude(is_open_order, Posted, Known),
    stated(Known, Goals),
    verdict(Goals, Verdict),
    (   Verdict == yes -> true
    ;   Verdict = refused(Cause),
        term_variables(Goals, Vars),
        exclude(is_finite, Vars, Endless),
        (   member(Bits, [8, 40]),
            maplist(window(Bits), Endless, Windows),
            append(Windows, Goals, Near),
            verdict(Near, yes)
        ->  true
        ;   Endless == []
        ->  throw(no_verdict(Cause))
        ;   throw(no_verdict("one has no finite domain"))
        )
    ).

% Some order holds between any two integers.
is_open_order(zcompare(Order, _, _)) :- var(Order).

window(Bits, Var, Var in Least..Most) :-
    fd_inf(Var, Inf), fd_sup(Var, Sup),
    once(( member(Centre, [Inf, Sup, 0]), integer(Centre) )),
    Least is Centre - 1 << Bits,
    Most is Centre + 1 << Bits.
