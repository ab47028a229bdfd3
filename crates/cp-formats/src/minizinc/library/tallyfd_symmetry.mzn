% Annotations of the solve item that declare symmetries, for `tallyfd count --unique`.
% An array may have any dimensions, unless its declaration here gives them.

% What tallyfd reads.
annotation tallyfd_variables(array[int] of var int: from, array[int] of var int: to);
annotation tallyfd_bool_variables(array[int] of var bool: from, array[int] of var bool: to);
annotation tallyfd_interchangeable(array[int] of var int: xs, set of int: values);
annotation tallyfd_pairs(
  array[int] of var int: xs, array[int] of int: vs, array[int] of var int: ys, array[int] of int: ws
);
annotation tallyfd_bool_pairs(
  array[int] of var bool: xs, array[int] of bool: vs, array[int] of var bool: ys, array[int] of bool: ws
);
annotation tallyfd_symmetries(array[int] of ann: each);

function ann: symmetries(array[int] of ann: each) = tallyfd_symmetries(each);

% Each variable of `from` hands its value to the one at its place in `to`.
function ann: variable_symmetry(array[$X] of var $$E: from, array[$Y] of var $$E: to) =
  tallyfd_variables(array1d(from), array1d(to));

function ann: variable_symmetry(array[$X] of var bool: from, array[$Y] of var bool: to) =
  tallyfd_bool_variables(array1d(from), array1d(to));

function ann: variable_symmetry(array[$X] of var set of $$E: from, array[$Y] of var set of $$E: to) =
  let { set of int: members = array_union([ub(x) | x in from]) } in
  tallyfd_bool_variables([m in x | x in from, m in members], [m in x | x in to, m in members]);

% The functions below, which take any kind of variable, are checked against this one.
function ann: variable_symmetry(array[$X] of any $T: from, array[$Y] of any $T: to) =
  assert(false, "a symmetry can move only integer, Boolean and set variables", symmetries([]));

% xs[i] having the value vs[i] becomes ys[i] having the value ws[i].
function ann: pair_symmetry(
  array[$A] of var $$E: xs, array[$B] of $$E: vs, array[$C] of var $$F: ys, array[$D] of $$F: ws
) = tallyfd_pairs(array1d(xs), array1d(vs), array1d(ys), array1d(ws));

function ann: pair_symmetry(
  array[$A] of var bool: xs, array[$B] of bool: vs, array[$C] of var bool: ys, array[$D] of bool: ws
) = tallyfd_bool_pairs(array1d(xs), array1d(vs), array1d(ys), array1d(ws));

% In all of `xs` at once, from[i] becomes to[i].
function ann: value_symmetry(array[$X] of var $$E: xs, array[int] of $$E: from, array[int] of $$E: to) =
  let { array[int] of var int: each = [x | x in xs, v in from] } in
  tallyfd_pairs(each, [v | x in xs, v in from], each, [v | x in xs, v in to]);

function ann: value_symmetry(array[$X] of var bool: xs, array[int] of bool: from, array[int] of bool: to) =
  let { array[int] of var bool: each = [x | x in xs, v in from] } in
  tallyfd_bool_pairs(each, [v | x in xs, v in from], each, [v | x in xs, v in to]);

function ann: value_symmetry(array[$X] of var set of $$E: xs, array[int] of $$E: from, array[int] of $$E: to) =
  tallyfd_bool_variables([m in x | x in xs, m in from], [m in x | x in xs, m in to]);

% Every permutation of the values, in all of `xs` at once.
function ann: interchangeable_values(array[$X] of var $$E: xs, set of $$E: values) =
  tallyfd_interchangeable(array1d(xs), values);

function ann: interchangeable_values(array[$X] of var set of $$E: xs, set of $$E: values) =
  symmetries([
    value_symmetry(xs, [v | v in values], [tallyfd_moved(values, g, v) | v in values]) | g in 1..2
  ]);

% In each row at once, the variable i having the value j becomes the variable j having the value i.
function ann: inverse_symmetry(array[int, int] of var $$E: rows) =
  let { set of int: R = index_set_1of2(rows); set of int: C = index_set_2of2(rows) } in
  tallyfd_pairs(
    [rows[r, i] | r in R, i, j in C], [j | r in R, i, j in C],
    [rows[r, j] | r in R, i, j in C], [i | r in R, i, j in C]
  );

function ann: inverse_symmetry(array[int] of var $$E: xs) =
  inverse_symmetry(array2d(1..1, index_set(xs), xs));

% Where `member` goes under a swap (1) or a rotation (2), which generate every permutation.
function int: tallyfd_moved(set of int: members, int: generator, int: member) =
  let { array[int] of int: cycle = [m | m in members] } in
  let { int: size = if generator = 1 then min(2, length(cycle)) else length(cycle) endif } in
  let { int: place = card(members intersect min(members)..member) } in
  if place > size then member else cycle[place mod size + 1] endif;

% Every permutation of the variables, of the rows, of the columns, or of both alike.
function ann: interchangeable_variables(array[$X] of any $T: xs) =
  interchangeable_rows(array2d(1..length(xs), 1..1, array1d(xs)));

function ann: interchangeable_rows(array[int, int] of any $T: xs) = tallyfd_lines(xs, true, false);

function ann: interchangeable_columns(array[int, int] of any $T: xs) = tallyfd_lines(xs, false, true);

function ann: interchangeable_vertices(array[int, int] of any $T: adjacent) =
  assert(
    index_set_1of2(adjacent) = index_set_2of2(adjacent),
    "interchangeable_vertices needs the same index set for rows and columns",
    tallyfd_lines(adjacent, true, true)
  );

function ann: tallyfd_lines(array[int, int] of any $T: xs, bool: rows, bool: columns) =
  let { set of int: R = index_set_1of2(xs); set of int: C = index_set_2of2(xs) } in
  symmetries([
    variable_symmetry(xs, [
      xs[if rows then tallyfd_moved(R, g, r) else r endif, if columns then tallyfd_moved(C, g, c) else c endif]
      | r in R, c in C
    ])
    | g in 1..2 where length(xs) > 0
  ]);
