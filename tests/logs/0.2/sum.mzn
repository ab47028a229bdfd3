% Release 0.1 counted x and y, and so 9 solutions. Only s is output, and it has 5 values.
var 1..3: x;
var 1..3: y;
var int: s ::add_to_output = x + y;
