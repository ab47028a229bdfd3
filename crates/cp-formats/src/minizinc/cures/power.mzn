% The compiler's own power of constants takes a base of -1 for one that is far from zero.
function int: tallyfd_power(int: x, int: y) =
  if y < 0 then 1 div tallyfd_power(max(-2, min(x, 2)), if y mod 2 = 0 then 2 else 1 endif)
  elseif y = 0 then 1
  elseif y = 1 then x
  else tallyfd_power(x * x, y div 2) * if y mod 2 = 0 then 1 else x endif endif;

function int: pow(int: x, int: y) = tallyfd_power(x, y);
function int: '^'(int: x, int: y) = tallyfd_power(x, y);
