% An alarm rings for most burglaries, and now and then for nothing.
[Burglary, Alarm] ins 0..1,
weight([Burglary], [[0, 0.99], [1, 0.01]]),
weight([Burglary, Alarm], [[0, 0, 0.95], [0, 1, 0.05], [1, 0, 0.1], [1, 1, 0.9]]).
