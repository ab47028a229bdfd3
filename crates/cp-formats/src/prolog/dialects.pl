/*  What a program may use without defining or importing it: library(clpfd), our goals on graphs,
    weight/2, and the commonest spellings of other Prologs. Its own definitions and imports come
    first.
*/
:- module(tallyfd_dialects,
          [ domain/3, (#<=>)/2, (#=>)/2, op(760, yfx, #<=>), op(750, xfy, #=>),
            fd_domain/2, fd_domain/3, fd_domain_bool/1, fd_all_different/1, fd_element/3,
            fd_element_var/3, fd_labeling/1, fd_labeling/2, fd_labelingff/1 ]).
:- set_module(base(system)).
:- set_module(class(library)).
:- reexport(library(clpfd)).
:- reexport(graphs).
:- reexport(weights, [weight/2]).
:- use_module(library(apply)).
:- use_module(library(error)).
:- use_module(library(lists)).
:- use_module(library(occurs)).
:- use_module(library(prolog_wrap)).
:- use_module(record).

:- dynamic mentioned/1, strings_are_chars/0.
:- multifile user:prolog_load_file/2, system:goal_expansion/2.

offer_dialects :-
    set_module(tallyfd_offered:base(system)),
    module_property(tallyfd_dialects, file(File)),
    use_module(tallyfd_offered:File),
    add_import_module(user, tallyfd_offered, start).

% SICStus Prolog

domain(Vars, Least, Most) :- Vars ins Least..Most.

Left #<=> Right :- connectives(Left #<=> Right, Goal), call(Goal).
Left #=> Right :- connectives(Left #=> Right, Goal), call(Goal).

connectives(Term, Ours) :-
    (   compound(Term)
    ->  Term =.. [Name|Parts],
        (   memberchk(Name-Own, [(#<=>)-(#<==>), (#=>)-(#==>)]) -> true ; Own = Name ),
        maplist(connectives, Parts, OurParts),
        Ours =.. [Own|OurParts]
    ;   Ours = Term
    ).

% Scryer Prolog and Trealla. SWI-Prolog has many of these libraries' predicates built in, and a
% call of any other is an error.

user:prolog_load_file(Module:library(Name), _) :-
    atom(Name),
    (   Name == clpz
    ->  use_module(Module:library(clpfd)),
        add_import_module(clpz, clpfd, start),
        op(150, fx, Module:(#)),
        set_prolog_flag(Module:double_quotes, chars),
        assertz(strings_are_chars)
    ;   memberchk(Name, [between, charsio, dcgs, format, freeze, iso_ext, lambda, reif, si]),
        \+ exists_source(library(Name))
    ).

% GNU Prolog

fd_domain(Vars, Least, Most) :- as_list(Vars, List), Start is max(0, Least), List ins Start..Most.
fd_domain(Vars, Values) :-
    as_list(Vars, List), list_to_fdset(Values, Set), fdset_to_range(Set, Domain), List ins Domain.
fd_domain_bool(Vars) :- fd_domain(Vars, 0, 1).
fd_all_different(Vars) :- all_different(Vars).
fd_element(Index, Items, Item) :- element(Index, Items, Item).
fd_element_var(Index, Items, Item) :- element(Index, Items, Item).
fd_labeling(Vars) :- fd_labeling(Vars, []).
fd_labelingff(Vars) :- fd_labeling(Vars, [variable_method(ff)]).
fd_labeling(Vars, Options) :-
    as_list(Vars, List), maplist(gnu_option, Options, Ours), labeling(Ours, List).

as_list(Vars, List) :- ( is_list(Vars) -> List = Vars ; List = [Vars] ).

gnu_option(Option, Ours) :-
    (   memberchk(Option-Ours,
                  [ variable_method(standard)-leftmost, variable_method(ff)-ff,
                    variable_method(first_fail)-ff, variable_method(most_constrained)-ffc,
                    value_method(min)-up, value_method(max)-down ])
    ->  true
    ;   domain_error(labeling_option, Option)
    ).

is_gnu(Goal) :- compound(Goal), compound_name_arity(Goal, Name, _), sub_atom(Name, 0, _, _, fd_).

system:goal_expansion(Goal, _) :-
    is_gnu(Goal),
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    prolog_load_context(module, Module),
    assertz(mentioned(Module:Head)),
    fail.

%!  settle_dialect(+Query) is det.
%
%   In GNU Prolog, a constraint makes each of its variables a natural number.
settle_dialect(Query) :-
    (   ( mentioned(Module:Head) ; Module = user, sub_term(Head, Query), is_gnu(Head) ),
        Module \== tallyfd_dialects,
        predicate_property(Module:Head, implementation_module(tallyfd_dialects))
    ->  forall(( constraint(clpfd:Goal), Goal \= (_ ins _) ),
               wrap_predicate(clpfd:Goal, tallyfd_gnu, Real, (tallyfd_dialects:natural(Goal), Real)))
    ;   true
    ).

natural(Goal) :-
    term_variables(Goal, Vars),
    (   running(program), exclude(is_natural, Vars, New), New \== []
    ->  New ins 0..268_435_455
    ;   true
    ).

is_natural(Var) :- fd_inf(Var, Least), integer(Least), Least >= 0.
