% The tastiest picnic that one person can carry.
enum Food = {bread, cheese, melon, olives, cake};
array[Food] of int: weight = [3, 2, 6, 1, 4];
array[Food] of int: taste = [3, 5, 6, 2, 7];

var set of Food: basket;

constraint sum(food in basket)(weight[food]) <= 8;

solve maximize sum(food in basket)(taste[food]);
