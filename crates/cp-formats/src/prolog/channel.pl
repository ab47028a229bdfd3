/*  The pipes to and from tallyfd. `conversation.rs` has the format.
*/
:- module(tallyfd_channel,
          [open_channel/0, say/1, say/3, term_text/3, goals_text/3, ask/3, asks_for_input/1]).
:- set_module(base(system)).
:- use_module(library(clpfd)).

:- meta_predicate ask(+, 0, -).
:- dynamic no_input/1.

% Versions of Prolog differ on its priority, so it is written as a function.
:- op(0, yfx, xor).

%!  open_channel is det.
%
%   The program prints to standard error instead, and gets an error if it reads.
open_channel :-
    stream_property(In, alias(user_input)),
    stream_property(Out, alias(user_output)),
    stream_property(Errors, alias(user_error)),
    set_stream(In, alias(tallyfd_in)),
    set_stream(Out, alias(tallyfd_out)),
    forall(( Stream = In ; Stream = Out ),
           ( set_stream(Stream, encoding(utf8)), set_stream(Stream, newline(posix)) )),
    prompt(_, ''),
    set_stream(Errors, alias(user_output)),
    set_output(Errors),
    open_string("", Empty),
    set_stream(Empty, eof_action(error)),
    get_char(Empty, end_of_file),
    set_stream(Empty, alias(user_input)),
    set_input(Empty),
    assertz(no_input(Empty)).

asks_for_input(Error) :-
    subsumes_term(permission_error(input, past_end_of_stream, _), Error),
    arg(3, Error, Stream),
    ( Stream == user_input -> true ; no_input(Stream) ).

say(Word) :- say(Word, '', []).

% The line is made first, so that no error or time limit leaves half of one in the pipe.
say(Word, Format, Arguments) :-
    format(string(Fields), Format, Arguments),
    format(tallyfd_out, 'tallyfd\t~w\t~w~n', [Word, Fields]),
    flush_output(tallyfd_out).

term_text(Term, Options, Text) :-
    format(string(Text), '~W', [Term, [quoted(true), spacing(next_argument)|Options]]).

%!  goals_text(+Goals, +Names, -Text) is det.
goals_text(Goals, Names, Text) :-
    copy_term_nat(Goals-Names, Plain-PlainNames),
    term_text(Plain, [variable_names(PlainNames), module(tallyfd_channel)], Text).

%!  ask(+Id, :Say, -Reply) is det.
ask(Id, Say, Reply) :- with_mutex(tallyfd_channel, (Say, reply(Id, Reply))).

% A time limit of the program's own may have left an earlier reply unread.
reply(Id, Reply) :-
    read_term(tallyfd_in, Term, [module(system)]),
    (   Term = Id-Found -> Reply = Found
    ;   Term == end_of_file -> halt(1)
    ;   reply(Id, Reply)
    ).
