//! Prolog programs as models.

use fastrand::Rng;
use tallyfd_tests::*;

const QUEENS: &str = "examples/queens.pl";
const HABITS: &str = "tests/cases/prolog/habits.pl";
const TRAPS: &str = "tests/cases/prolog/traps.pl";

/// Runs the words of `line` on a goal.
fn ask(line: &str, file: &str, goal: &str) -> Outcome {
    tallyfd(&line.split(' ').chain([file, "--goal", goal]).collect::<Vec<_>>())
}

fn sorted(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().map(|line| line.replace(' ', "")).collect();
    lines.sort();
    lines
}

/// Checks that `case(K, Vs)` has the same answers, as often, as in SWI-Prolog.
#[track_caller]
fn assert_same_answers(program: &str) {
    let scratch = Scratch::new();
    let file = scratch.write("cases.pl", program);
    let mut swipl = std::process::Command::new("swipl");
    let listing = "forall(case(K, Vs), format(user_error, 'K=~w,Vs=~w~n', [K, Vs]))";
    swipl.args(["-q", "-g", listing, "-t", "halt", &file]);
    let expected = sorted(&finish(swipl, "").stderr);
    let found = sorted(&ask("solve --all --threads 1", &file, "case(K, Vs)").success());
    let difference = (0..expected.len().max(found.len()))
        .map(|line| (found.get(line), expected.get(line)))
        .find(|(found, expected)| found != expected);
    assert_eq!(difference, None, "\n{program}");
    assert!(!found.is_empty());
}

#[test]
fn each_goal_gives_prologs_count() {
    if !has_tool("swipl") {
        return;
    }
    for line in include_str!("../../cases/prolog/answers.tsv").lines() {
        let [file, goal, count] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        assert_eq!(ask("count", file, goal).success(), format!("{count}\n"), "{goal}");
    }
}

#[test]
fn a_shared_runtime_gives_each_goal_the_same_count() {
    if !has_tool("swipl") {
        return;
    }
    let runtime = cp_formats::prolog::Runtime::default();
    for line in include_str!("../../cases/prolog/answers.tsv").lines() {
        let fields: Vec<_> = line.split('\t').collect();
        let query = cp_formats::prolog::Query::new(root().join(fields[0]), fields[1]);
        let program = query.runtime(&runtime).load().unwrap();
        let counts = program.models().iter().map(|model| model.count().unwrap());
        assert_eq!(counts.sum::<cp_core::Count>().to_string(), fields[2], "{line}");
    }
}

#[test]
fn copies_coroutines_and_side_effects_lose_nothing() {
    if !has_tool("swipl") {
        return;
    }
    let cases = "
        case(1, Xs) :- copied(Xs).
        case(2, [A, B]) :- twins(A, B).
        case(3, X) :- qualified(X).
        case(4, X) :- frozen(X).
        case(5, X-Y) :- woken(X, Y).
        case(6, X-Y) :- woken_late(X, Y).
        case(7, [O, X, Y]) :- ranked(O, X, Y).
        case(8, A/B) :- apart(A, B).
        case(9, Xs) :- sized(Xs).
        case(10, X) :- tallied(X).
        case(11, X) :- endless_witness(X).
        case(12, X) :- own_propagator(X).
        case(13, X-Y) :- derived(X, Y).
        case(14, X) :- X in 0..9, abs(Y) #< X, Y * Y #> 4, label([X]), X > 3.
        case(15, X) :- X in 0..9, (1 + X) xor 3 #> 1 + (X xor 5), labeling([random_value(1)], [X]).";
    assert_same_answers(&format!("{}{cases}\n", include_str!("../../cases/prolog/traps.pl")));
}

/// A goal over A, B and C, of which those in `fixed` are labelled by then.
fn random_goal(rng: &mut Rng, fixed: &mut Vec<&'static str>, depth: usize) -> String {
    let [x, y] = [(); 2].map(|()| ["A", "B", "C"][rng.usize(..3)]);
    let [p, q] = [(); 2].map(|()| rng.choice(fixed.iter().copied()).unwrap_or("1"));
    let n = rng.u8(..3);
    let kind = rng.usize(..if depth == 0 { 19 } else { 29 });
    let mut inner = || random_goal(rng, &mut fixed.clone(), depth - 1);
    match kind {
        0..=3 => {
            fixed.extend([x, y]);
            format!("labeling([{}], [{x}, {y}])", ["ff", "down", "bisect"][usize::from(n)])
        }
        4 => format!("{x} #\\= {y} + {n}"),
        5 => format!("{x} + {y} #> {n}"),
        6 => format!("{x} = {n}"),
        7 => format!("{x} = {y}"),
        8 => format!("dif([{x}, {n}], [{p}, {y}])"),
        9 => format!("{p} + {n} > {q}"),
        10 => format!("{x} \\== {p}"),
        11 => format!("{x} \\= {n}"),
        12 => format!("member({x}, [{n}, {y}])"),
        13 => format!("{}({x})", ["integer", "var", "least"][usize::from(n)]),
        14 => format!("maplist([V]>>(V #\\= {n}), [{x}, {y}])"),
        15 => format!("print([{x}, {y}])"),
        16 => format!("fd_sup({x}, 2)"),
        17 => "!".into(),
        18 => format!("(sum_list([{p}, {n}], S), {x} is (S - {q}) mod 3)"),
        19 | 28 => format!("({} ; {})", inner(), inner()),
        20 => format!("({}, {} -> {} ; {})", inner(), inner(), inner(), inner()),
        21 => format!("({} *-> {} ; {})", inner(), inner(), inner()),
        22 => format!("\\+ ({}, {})", inner(), inner()),
        23 => format!("once(({}, {}))", inner(), inner()),
        24 => format!("call(({}, {}))", inner(), inner()),
        25 => format!("forall({}, {})", inner(), inner()),
        26 => format!("findall(x, {}, [_, _|_])", inner()),
        _ => format!("catch({}, _, true)", inner()),
    }
}

#[test]
fn random_control_flow_gives_prologs_answers() {
    if !has_tool("swipl") {
        return;
    }
    let seeds = std::env::var("TALLYFD_SEEDS").map_or(500, |seeds| seeds.parse().unwrap());
    let mut program = ":- use_module(library(clpfd)).\n:- style_check(-no_effect).\n\
        :- style_check(-singleton).\nleast(0) :- !.\nleast(2).\n"
        .to_owned();
    program += &format!("case(K, Vs) :- between(1, {seeds}, K), body(K, Vs).\n");
    for seed in 1..=seeds {
        let (mut rng, mut fixed) = (Rng::with_seed(seed), Vec::new());
        let goals: Vec<_> = (0..4).map(|_| random_goal(&mut rng, &mut fixed, 2)).collect();
        program += &format!(
            "body({seed}, Vs) :- Vs = [A, B, C], Vs ins 0..2, {}, label(Vs).\n",
            goals.join(", ")
        );
    }
    assert_same_answers(&program);
}

#[test]
fn labeling_is_left_to_us_through_printing_and_plain_tests() {
    if !has_tool("swipl") {
        return;
    }
    let goal = "length(Rows, 10), maplist(same_length(Rows), Rows), append(Rows, Vs), Vs ins 0..1, \
        time(maplist(label, Rows)), Vs = [A, B|_], sum_list([A, B], S), D is 2 * S - A, D =:= 2, length(Vs, N), N > 2, \
        forall(member(V, Vs), (V =:= 1 -> write(x) ; format('~d', [V])))";
    assert_eq!(ask("count", HABITS, goal).success(), format!("{}\n", 1_u128 << 98));
}

#[test]
fn solutions_have_the_goals_own_shape() {
    if !has_tool("swipl") {
        return;
    }
    let goal = "latin(2, Rows), Rows = [[X|_]|_], Y #= -X, T = t(X-Y, 'A b', _), _Hidden = 1";
    let listed = ask("solve --all", HABITS, goal).success();
    let first = "Rows = [[1, 2], [2, 1]], X = 1, Y = -1, T = t(1- -1, 'A b', _)";
    assert_eq!((listed.lines().next(), listed.lines().count()), (Some(first), 2));
    let first = &ask("solve --json", HABITS, goal).json(0)["solutions"][0];
    let expected = r#"{"Rows":[[1,2],[2,1]],"X":1,"Y":-1,"T":"t(1- -1, 'A b', _)"}"#;
    assert_eq!(first.to_string(), expected);
    // The answers need not end, if enough of them are wanted.
    assert_eq!(ask("solve --limit 2", HABITS, "between(1, inf, N)").success(), "N = 1\nN = 2\n");
}

#[test]
fn every_command_takes_a_sum() {
    if !has_tool("swipl") {
        return;
    }
    let on = |line: &str| ask(line, HABITS, "either_end(X)");
    let shown = "% alternative 1 of 2\nX in 1..9,\nX #< 3,\nlabel([X]).\n\n\
        % alternative 2 of 2\nX in 1..9,\nX #> 6,\nlabel([X]).\n";
    assert_eq!(on("show").success(), shown);
    assert_eq!(on("solve --all").success(), "X = 1\nX = 2\nX = 7\nX = 8\nX = 9\n");
    assert!(on("count --estimate").success().contains("exactly 5"));
    assert!(on("tree").success().contains("% alternative 2 of 2"));
    assert!(on("tree --format svg").refusal().contains("2 alternatives"));
    assert_eq!(on("why").success(), "The model has a solution.\n");
    assert_eq!(ask("why", HABITS, "nothing(X)").success(), "X in 1..3,\nX #> 5.\n");

    // One alternative has a single solution, and the other nine.
    let drawn = ask("sample --limit 2000 --seed 1", HABITS, "X = 0 ; X in 1..9").success();
    for value in 0..=9 {
        let times = drawn.lines().filter(|line| *line == format!("X = {value}")).count();
        assert!((150..250).contains(&times), "{value} came {times} times");
    }
}

#[test]
fn the_optimum_is_the_best_of_all_alternatives() {
    if !has_tool("swipl") {
        return;
    }
    let on = |line: &str| ask(line, TRAPS, "either_order(A, B, End)").success();
    assert_eq!(on("solve"), "A = 1, B = 0, End = 1\n% objective 1, proven optimal\n");
    assert_eq!(on("count --optimal"), "1\n");
    let ends: Vec<_> = on("solve --all").lines().map(|line| line.chars().last()).collect();
    assert!(ends.is_sorted() && ends.len() == 21, "{ends:?}");
    let cut = ask("count --optimal", TRAPS, "either_order(A, B, End), !");
    assert!(cut.refusal().contains("--optimal needs"));
}

#[test]
fn shards_of_a_sum_add_up() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    for (goal, total) in [
        ("member(N, [6, 7, 8]), board(N, Qs)", "136\n"),
        ("between(1, 70, N), X in 0..N", "2555\n"),
    ] {
        let logs = [1, 2].map(|shard| {
            let log = scratch.path(&format!("{shard}-{}", total.trim()));
            ask(&format!("count --checkpoint {log} --shard {shard}/2"), QUEENS, goal).success();
            log
        });
        assert_eq!(tallyfd(&["merge", &logs[0], &logs[1]]).success(), total);
        let other = ask(&format!("count --checkpoint {} --shard 1/2", logs[0]), QUEENS, "true");
        assert!(other.refusal().contains("another model"));
    }
}

#[test]
fn for_sets_a_variable_of_the_goal() {
    if !has_tool("swipl") {
        return;
    }
    assert_eq!(ask("count --for n=4..6", QUEENS, "board(N, Qs)").success(), "4 2\n5 10\n6 4\n");
    assert!(ask("count --for m=4..6", QUEENS, "board(N, Qs)").refusal().contains("no variable M"));
}

#[test]
fn faults_have_a_place_and_a_cause() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    let broken = scratch.write("broken.pl", "p(1).\np(2 :- .\n");
    let cases = [
        (TRAPS, "misspelt(X)", "traps.pl:30: in misspelt/1: Unknown procedure: all_diferent/1"),
        (&broken, "p(X)", "broken.pl:2:"),
        (QUEENS, "board(8, Qs", "--goal: Syntax error"),
        (QUEENS, "board(4, Qs). fail.", "text follows the full stop"),
        (QUEENS, "X #> 0", "X has no finite domain"),
        (QUEENS, "member(X, [1, 2]), X > 1, halt", "calls halt"),
        ("nothing.pl", "true", "cannot read nothing.pl"),
    ];
    for (file, goal, cause) in cases {
        let message = ask("count", file, goal).refusal();
        assert!(message.contains(cause), "{goal}: {message}");
    }
    let floundering = ask("count", TRAPS, "floundering(X)");
    assert!(floundering.stderr.contains("unlabelled") && floundering.success() == "0\n");
}

#[cfg(unix)]
#[test]
fn stopping_ends_prolog() {
    if !has_tool("swipl") {
        return;
    }
    let scratch = Scratch::new();
    let path = scratch.path("pid");
    let goal =
        format!("current_prolog_flag(pid, P), tell('{path}'), writeln(P), told, repeat, fail");
    let mut child = start(&["count", QUEENS, "--goal", &goal]);
    let pid = || std::fs::read_to_string(&path).unwrap_or_default();
    wait_for(|| pid().ends_with('\n'));
    signal(&child, "TERM");
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert_ne!(shell(&format!("kill -0 {}", pid())).status, Some(0));
}

#[test]
fn only_a_goal_runs_a_program_and_that_needs_swipl() {
    assert!(tallyfd(&["count", QUEENS]).refusal().contains("--goal"));
    assert!(run("count queens 8 --goal true").refusal().contains("no .pl file"));
    let mut command = program("tallyfd");
    command.args(["count", QUEENS, "--goal", "true"]).env("PATH", "");
    assert!(finish(command, "").refusal().contains("apt install swi-prolog-nox"));
}
