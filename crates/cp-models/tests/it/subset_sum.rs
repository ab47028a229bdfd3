use super::*;

fn subset_sum(target: &str, weights: &str) -> Instance {
    instance("subset-sum", Task::Other, &[("target", target), ("weights", weights)])
}

#[test]
fn the_posted_constraints_are_plain() {
    insta::assert_snapshot!("signed", subset_sum("2.5", "1.5 -2 0 3 3").model());
}

#[test]
fn subsets_agree_with_brute_force_at_any_magnitude() {
    let mut rng = fastrand::Rng::with_seed(3);
    for round in 0..90 {
        // With the largest unit, partial sums need more than 64 bits.
        let unit = [1, 1_000_003, i64::MAX / 6][round % 3];
        let weights: Vec<_> = (0..1 + round % 10).map(|_| rng.i64(-4..=6) * unit).collect();
        let target = rng.i64(-3..=6) * unit;
        let sum = |set: &usize| {
            let chosen = weights.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1);
            chosen.map(|(_, &weight)| i128::from(weight)).sum::<i128>()
        };
        let expected = (0..1 << weights.len()).filter(|set| sum(set) == target.into()).count();
        let text = Vec::from_iter(weights.iter().map(i64::to_string)).join(" ");
        let instance = subset_sum(&target.to_string(), &text);
        assert_count(instance.model(), false, expected);
        for solution in instance.model().solutions().unwrap() {
            let subset = listed(&instance, &solution.unwrap());
            assert_eq!(subset.into_iter().map(i128::from).sum::<i128>(), target.into());
        }
    }
}

#[test]
fn bad_arguments_are_refused() {
    let cases: [(&[_], _); 5] = [
        (&[("weights", "1")], "--target T"),
        (&[("target", "1")], "give the weights"),
        (&[("target", "1"), ("weights", "1"), ("file", "-")], "not both"),
        (&[("target", "ten"), ("weights", "1")], "--target: expected a number"),
        (&[("target", "9e18"), ("weights", "0.5")], "the target needs more than 64 bits"),
    ];
    for (arguments, words) in cases {
        assert!(refusal("subset-sum", arguments).contains(words), "{arguments:?}");
    }
}
