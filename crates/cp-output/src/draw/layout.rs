//! Decides where a graph's vertices go.

use super::canvas::Point;
use cp_core::pairs;
use cp_models::Network;
use std::collections::VecDeque;
use std::f64::consts::{PI, TAU};

/// Placing by distance takes time and memory for each pair, so a larger graph goes on a circle.
const MOST_PLACED: usize = 1_200;
const SWEEPS: i32 = 30;

/// A point for each vertex, with y downwards, from (0, 0) to at most (1, 1).
pub(super) fn place(network: &Network) -> Vec<Point> {
    let n = network.labels.len();
    let is_dense = 5 * network.edges.len() > n * n;
    normalised(if !network.positions.is_empty() {
        network.positions.iter().map(|&(x, y)| (x, -y)).collect()
    } else if !(4..=MOST_PLACED).contains(&n) || is_dense {
        circle(network)
    } else if network.distances.is_empty() {
        upright(fitted(n, &hops(network)))
    } else {
        let both_ways =
            |(a, b): (usize, usize)| network.distances[a * n + b] + network.distances[b * n + a];
        let mut distances: Vec<_> = pairs(n).map(both_ways).collect();
        // Cities that are no distance apart still need room for their labels.
        let (least, most) = range(distances.iter().copied());
        let padding = (most - least).max(1.0) / 12.0;
        distances.iter_mut().for_each(|distance| *distance += padding - least);
        upright(fitted(n, &distances))
    })
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}

/// The top left corner of the points' bounding box, and its size.
pub(super) fn extent(points: &[Point]) -> (Point, Point) {
    let (left, right) = range(points.iter().map(|point| point.0));
    let (top, bottom) = range(points.iter().map(|point| point.1));
    ((left, top), ((right - left).max(0.0), (bottom - top).max(0.0)))
}

fn normalised(points: Vec<Point>) -> Vec<Point> {
    let ((left, top), (width, height)) = extent(&points);
    let side = width.max(height).max(f64::MIN_POSITIVE);
    points.iter().map(|(x, y)| ((x - left) / side, (y - top) / side)).collect()
}

fn circle(network: &Network) -> Vec<Point> {
    let n = network.labels.len();
    let angle = |vertex| TAU * vertex as f64 / n as f64;
    (0..n).map(angle).map(|angle| (angle.sin(), -angle.cos())).collect()
}

/// The number of edges between each pair. Separate parts are put a little further apart.
fn hops(network: &Network) -> Vec<f64> {
    let n = network.labels.len();
    let mut neighbours = vec![Vec::new(); n];
    for &(a, b) in &network.edges {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let mut hops = Vec::new();
    for start in 0..n {
        let (mut reached, mut queue) = (vec![None; n], VecDeque::from([(start, 0_u32)]));
        reached[start] = Some(0);
        while let Some((vertex, steps)) = queue.pop_front() {
            for &other in &neighbours[vertex] {
                if reached[other].is_none() {
                    reached[other] = Some(steps + 1);
                    queue.push_back((other, steps + 1));
                }
            }
        }
        hops.extend_from_slice(&reached[start + 1..]);
    }
    let apart = hops.iter().flatten().max().map_or(1, |most| most + 1);
    hops.into_iter().map(|steps| steps.unwrap_or(apart).into()).collect()
}

pub(super) fn distance(a: Point, b: Point) -> f64 {
    ((a.0 - b.0).powi(2) + (a.1 - b.1).powi(2)).sqrt()
}

/// Nudges the points apart until ellipses of this size around them barely overlap.
pub(super) fn spread(points: &mut [Point], (width, height): Point) {
    for _ in 0..100 {
        let mut has_moved = false;
        for (a, b) in pairs(points.len()) {
            let (x, y) =
                ((points[b].0 - points[a].0) / width, (points[b].1 - points[a].1) / height);
            let apart = distance((0.0, 0.0), (x, y));
            if apart < 0.98 {
                let (x, y) =
                    if apart > 1e-6 { (x / apart, y / apart) } else { (b as f64).sin_cos() };
                let (x, y) = (x * width * (1.0 - apart) / 2.0, y * height * (1.0 - apart) / 2.0);
                points[a] = (points[a].0 - x, points[a].1 - y);
                points[b] = (points[b].0 + x, points[b].1 + y);
                has_moved = true;
            }
        }
        if !has_moved {
            break;
        }
    }
}

/// Points whose distances come near those given for each pair: the least stress of a few runs of
/// stochastic gradient descent, which moves one pair at a time.
fn fitted(n: usize, distances: &[f64]) -> Vec<Point> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut springs: Vec<_> = pairs(n).zip(distances.iter().copied()).collect();
    let (least, most) = range(distances.iter().copied());
    let (first_rate, last_rate) = (most * most, 0.01 * least * least);
    let run = |_| {
        let mut points: Vec<_> = (0..n).map(|_| (rng.f64() * most, rng.f64() * most)).collect();
        for sweep in 0..SWEEPS {
            let rate = first_rate
                * (last_rate / first_rate).powf(f64::from(sweep) / f64::from(SWEEPS - 1));
            rng.shuffle(&mut springs);
            for &((a, b), wanted) in &springs {
                let found = distance(points[a], points[b]).max(1e-9 * wanted);
                let share = (rate / (wanted * wanted)).min(1.0) * (found - wanted) / (2.0 * found);
                let (x, y) =
                    (share * (points[a].0 - points[b].0), share * (points[a].1 - points[b].1));
                points[a] = (points[a].0 - x, points[a].1 - y);
                points[b] = (points[b].0 + x, points[b].1 + y);
            }
        }
        let strain = |&((a, b), wanted): &((usize, usize), f64)| {
            distance(points[a], points[b]) / wanted - 1.0
        };
        (springs.iter().map(|spring| strain(spring).powi(2)).sum::<f64>(), points)
    };
    let runs = (0..(MOST_PLACED / n / 3).clamp(1, 20)).map(run);
    runs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default()
}

/// Turned to fit the smallest box, lying flat, with the first vertex towards the top left.
fn upright(points: Vec<Point>) -> Vec<Point> {
    let turned = |step: u32| {
        let (sin, cos) = (PI * f64::from(step) / 720.0).sin_cos();
        Vec::from_iter(points.iter().map(|(x, y)| (x * cos - y * sin, x * sin + y * cos)))
    };
    let bulk = |points: &Vec<Point>| {
        let (width, height) = extent(points).1;
        width + 1.05 * height
    };
    let best = (0..720).map(turned).min_by(|a, b| bulk(a).total_cmp(&bulk(b))).unwrap_or_default();
    let ((left, top), (width, height)) = extent(&best);
    let flip = |value: f64, middle: f64| if value > middle { -1.0 } else { 1.0 };
    let (across, down) = (flip(best[0].0, left + width / 2.0), flip(best[0].1, top + height / 2.0));
    let mut best: Vec<_> = best.iter().map(|(x, y)| (x * across, y * down)).collect();
    // A square reads best when its numbers run along the rows.
    if width < 1.02 * height && best[1].1 - best[0].1 > best[1].0 - best[0].0 {
        best.iter_mut().for_each(|point| *point = (point.1, point.0));
    }
    best
}
