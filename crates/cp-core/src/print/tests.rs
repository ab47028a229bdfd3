use crate::*;
use insta::assert_snapshot;

#[test]
fn two_queens_print_as_they_are_written_in_prolog() {
    let mut model = Model::new();
    let qs = model.vars("Qs", 2, 1..=2);
    model.post(qs[0].ne(qs[1]));
    model.post((qs[0] - qs[1]).abs().ne(1));
    let expected = "Qs = [Q1, Q2],\nQs ins 1..2,\nQ1 #\\= Q2,\nabs(Q1-Q2) #\\= 1,\nlabel(Qs).\n";
    assert_eq!(model.to_string(), expected);
    assert_eq!(Model::new().to_string(), "label([]).\n");
}

#[test]
fn brackets_and_spaces_keep_the_written_form() {
    let mut model = Model::new();
    let [x, y] = ["X", "Y"].map(|name| model.var(name, 0..=1));
    let int = |value: i64| Expr::from(value);
    let cases = [
        (int(-2).pow(2), "(-2)^2"),
        (-int(2).pow(2), "-(2^2)"),
        ((-int(2)).pow(-y), "(-(2))^ -Y"),
        (x.pow(y.pow(2)) - x.pow(y).pow(2), "X^Y^2-(X^Y)^2"),
        (x - -1 + -3 * y - (x - y), "X- -1+ -3*Y-(X-Y)"),
        (x * (y / 2) % -(-x), "X*(Y//2) rem -(-X)"),
        ((x + 1).modulo(y * 2).div_floor(min(x, -1)), "(X+1) mod (Y*2) div min(X, -1)"),
    ];
    for (expr, text) in cases {
        assert_eq!(model.expr_text(&expr), text);
    }
}

#[test]
fn what_prolog_lacks_is_spelled_another_way() {
    let mut model = Model::new();
    let xs = model.vars("Xs", 2, 0..=2);
    let (a, b) = (xs[0], xs[1]);
    let wide = model.var("_E1", 0..=100_000);
    let spare = model.hidden(0..=9);
    model.post(all_different([a + 1, b.into()]));
    model.post(sum([a * b, b.into()], Relation::Le, spare));
    model.post((a + b).is_in([1, 2, 4]).implies(!(a.eq(1) | false)));
    model.post(predicate("sum is 3", [b, a, b], |v| v[0] + v[1] == 3));
    model.post(predicate("it's\nodd", [wide], |v| v[0] % 2 == 1));
    model.post_redundant(all_different([a + 1, b + 2]));
    model.labeling("ff,middle".parse().unwrap(), &xs);
    model.minimize(spare);
    model.symmetry(Symmetry::pairs([((a, -1), (b, 2)), ((b, 2), (a, -1))]));
    assert_snapshot!(model, @r"
    Xs = [X1, X2],
    Xs ins 0..2,
    _E1 in 0..100000,
    _4 in 0..9,
    _E1_ #= X1+1,
    all_different([_E1_, X2]),
    X1*X2+X2 #=< _4,
    X1+X2 #>= 1 #/\ X1+X2 #=< 2 #\/ X1+X2 #= 4 #==> #\ (X1 #= 1 #\/ 0),
    tuples_in([[X2, X1]], [[1, 2], [2, 1]]),
    'it\'s\xa\odd'(_E1),
    % redundant: all_different([X1+1, X2+2])
    labeling([ff], Xs).
    %! branch_on([ff, middle], Xs).
    %! minimize(_4).
    %! symmetry(pairs([X1: -1-X2:2, X2:2-X1: -1])).
    ");
    assert_eq!(model.goal_text(0), "all_different([X1+1, X2])");
    assert_eq!(model.excerpt(&[1]), "X1 in 0..2,\nX2 in 0..2,\n_4 in 0..9,\nX1*X2+X2 #=< _4.\n");
}

#[test]
fn a_defined_objective_ranks_one_labeling_goal() {
    let mut model = Model::new();
    let (xs, y) = (model.vars("Xs", 1, 1..=1), model.var("Y", 0..=3));
    let cost = model.hidden(..);
    model.post(cost.eq(xs[0] + y));
    model.maximize(cost);
    assert_snapshot!(model, @r"
    Xs = [X1],
    Xs ins 1..1,
    Y in 0..3,
    _3 #= X1+Y,
    labeling([max(_3)], [X1, Y]).
    ");
}

#[test]
fn a_model_with_a_mistake_does_not_print_as_another_model() {
    let mut model = Model::new();
    model.vars("Xs", 1, 0..=1);
    model.var("x1", 0..=1);
    assert_eq!(
        model.to_string(),
        "throw(invalid_model('the name X1 (from \"x1\") is used twice')).\n"
    );
}
