% Before MiniZinc 2.10, the standard one lets no member of f be absent.
predicate fzn_inverse_opt(array[int] of var opt int: f, array[int] of var opt int: g) =
  forall(x in f)(occurs(x) -> deopt(x) in index_set(g)) /\
  forall(y in g)(occurs(y) -> deopt(y) in index_set(f)) /\
  forall(i in index_set(f), j in index_set(g))(
    (occurs(f[i]) /\ deopt(f[i]) = j) <-> (occurs(g[j]) /\ deopt(g[j]) = i)
  );
