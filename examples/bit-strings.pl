% Strings of 200 bits with no two ones in a row.
length(Bits, 200),
Bits ins 0..1,
automaton(Bits, [source(zero), sink(zero), sink(one)],
          [arc(zero, 0, zero), arc(zero, 1, one), arc(one, 0, zero)]).
