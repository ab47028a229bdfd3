% Prints the number of solutions of each goal on standard input, one a line.
:- use_module(library(clpfd)).

main :-
    set_stream(user_input, encoding(utf8)),
    read_term(user_input, Goal, []),
    (   Goal == end_of_file
    ->  true
    ;   catch(solutions(Goal, Count), Error, Count = Error),
        format("~q~n", [Count]),
        main
    ).

solutions(Goal, Count) :-
    phrase(labelled(Goal), Lists),
    term_variables(Goal, Vars),
    findall(Lists, (Goal, once(maplist(witness, Vars))), All),
    sort(All, Distinct),
    length(Distinct, Count).

labelled((A, B)) --> !, labelled(A), labelled(B).
labelled(label(Vs)) --> !, [Vs].
labelled(labeling(_, Vs)) --> !, [Vs].
labelled(_) --> [].

% label/1 leaves the other variables open, whether or not they can all take a value.
witness(V) :- fd_var(V), fd_size(V, Size), integer(Size), !, indomain(V).
witness(_).
