/*  Our goals on graphs, which SWI-Prolog lacks. They are recorded like any constraint. Prolog only
    gives their variables domains, and asks the engine once all have values.
*/
:- module(tallyfd_graphs,
          [connected/2, tree/2, path/4, subcircuit/1, dag/2, dconnected/2, dreachable/3]).
:- set_module(base(system)).
:- use_module(library(apply)).
:- use_module(library(clpfd)).
:- use_module(library(error)).
:- use_module(engine).

subcircuit(Items) :- must_be(list, Items), nodes(Items, Items), watch(subcircuit(Items)).

connected(Nodes, Edges) :- subgraph(Nodes, Edges), watch(connected(Nodes, Edges)).

tree(Nodes, Edges) :- subgraph(Nodes, Edges), watch(tree(Nodes, Edges)).

path(Nodes, Edges, From, To) :-
    subgraph(Nodes, Edges), nodes(Nodes, [From, To]), watch(path(Nodes, Edges, From, To)).

dag(Nodes, Edges) :- subgraph(Nodes, Edges), watch(dag(Nodes, Edges)).

dconnected(Nodes, Edges) :- subgraph(Nodes, Edges), watch(dconnected(Nodes, Edges)).

dreachable(Nodes, Edges, Root) :-
    subgraph(Nodes, Edges), nodes(Nodes, [Root]), watch(dreachable(Nodes, Edges, Root)).

nodes(Nodes, Terms) :- length(Nodes, Last), maplist(ranges(1..Last), Terms).

subgraph(Nodes, Edges) :-
    maplist(must_be(list), [Nodes, Edges]),
    maplist(ranges(0..1), Nodes),
    maplist(edge, Edges).

edge(Edge) :-
    (   subsumes_term(edge(_, _, _), Edge) -> true ; type_error('edge(Node, Node, Chosen)', Edge) ),
    Edge = edge(From, To, Chosen),
    maplist(must_be(positive_integer), [From, To]),
    ranges(0..1, Chosen).

ranges(Domain, Term) :- Value #= Term, Value in Domain.

watch(Goal) :-
    (   term_variables(Goal, [Var|_])
    ->  freeze(Var, watch(Goal))
    ;   verdict([Goal], Verdict),
        (   Verdict = refused(Cause) -> throw(refused('~w', [Cause])) ; Verdict == yes )
    ).
