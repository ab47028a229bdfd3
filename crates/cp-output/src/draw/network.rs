//! Draws a coloured graph or a tour.

use super::canvas::{Canvas, FAINT, INK, Point, colour, printable, shortened, text_width};
use super::layout::{distance, extent, spread};
use cp_models::Network;

const TOUR: &str = "#0072b2";
const FONT: f64 = 12.0;
const RADIUS: f64 = 12.0;
/// Past this many vertices, names would hide the graph.
const MOST_LABELLED: usize = 300;
const LONGEST_LABEL: usize = 24;

/// A tour as `1 - 3 - 2 - 1`, or a line of vertices for each colour.
pub(super) fn text(network: &Network) -> String {
    let label = |vertex: usize| String::from_iter(network.labels[vertex].chars().map(printable));
    if let Some(&first) = network.tour.first() {
        let stops: Vec<_> = network.tour.iter().copied().chain([first]).map(label).collect();
        return stops.join(if network.directed { " -> " } else { " - " }) + "\n";
    }
    let mut classes = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (vertex, colour) in network.colours.iter().enumerate() {
        classes.entry(colour + 1).or_default().push(label(vertex));
    }
    let line =
        |(colour, class): (&usize, &Vec<_>)| format!("colour {colour}: {}", class.join(", "));
    Vec::from_iter(classes.iter().map(line)).join("\n") + "\n"
}

/// `places` lie in the unit square.
pub(super) fn panel(network: &Network, places: &[Point]) -> Canvas {
    let is_labelled = places.len() <= MOST_LABELLED;
    let labels: Vec<_> =
        network.labels.iter().map(|label| shortened(label, LONGEST_LABEL)).collect();
    let radius = if is_labelled { RADIUS } else { 3.5 };
    let width_of = |label: &String| {
        if is_labelled { (text_width(label, FONT) + 8.0).max(2.0 * radius) } else { 2.0 * radius }
    };
    let widest = labels.iter().map(width_of).fold(2.0 * radius, f64::max);
    let side = if is_labelled { side_for(places, widest + 10.0) } else { 1400.0 };
    let margin = (widest / 2.0 + 24.0, radius + 24.0);
    let mut points: Vec<_> = places.iter().map(|(x, y)| (x * side, y * side)).collect();
    if is_labelled {
        spread(&mut points, (widest + 8.0, 2.0 * radius + 8.0));
    }
    let ((left, top), (width, height)) = extent(&points);
    points
        .iter_mut()
        .for_each(|point| *point = (point.0 - left + margin.0, point.1 - top + margin.1));
    let mut canvas = Canvas::new(width + 2.0 * margin.0, height + 2.0 * margin.1);

    let stroke = if network.tour.is_empty() { FAINT } else { "#cbd2d9" };
    let thickness = if network.edges.len() > 5 * points.len() { 0.6 } else { 1.4 };
    canvas.add(format_args!(r#"<g stroke="{stroke}" stroke-width="{thickness}">"#));
    let obstacles = if is_labelled { &points[..] } else { &[] };
    for &(a, b) in &network.edges {
        canvas.curve(route(points[a], points[b], obstacles));
    }
    canvas.add(format_args!(r#"</g><g stroke="{TOUR}" stroke-width="2.5">"#));
    for (&from, &to) in network.tour.iter().zip(network.tour.iter().cycle().skip(1)) {
        let mut leg = route(points[from.min(to)], points[from.max(to)], obstacles);
        canvas.curve(leg);
        if network.directed && from != to {
            if from > to {
                leg.reverse();
            }
            arrow(&mut canvas, leg);
        }
    }
    canvas.add(format_args!("</g>"));
    for (vertex, (&point, label)) in points.iter().zip(&labels).enumerate() {
        let (fill, ink) = match network.colours.get(vertex) {
            Some(&index) => colour(index),
            None if network.tour.first() == Some(&vertex) => (TOUR.into(), "#fff"),
            None => ("#fff".into(), INK),
        };
        let style = format!(r#"fill="{fill}" stroke="{INK}""#);
        canvas.rectangle(point, (width_of(label), 2.0 * radius), radius, &style);
        if is_labelled {
            canvas.text(point, FONT, ink, label);
        }
    }
    canvas
}

/// A side that puts the closest vertices `gap` apart, within reason.
fn side_for(places: &[Point], gap: f64) -> f64 {
    let gaps = cp_core::pairs(places.len()).map(|(a, b)| distance(places[a], places[b]));
    let closest = gaps.filter(|&gap| gap > 0.0).fold(1.0, f64::min);
    let room = (places.len() as f64).sqrt() * gap;
    (gap / closest).clamp(1.6 * room + 60.0, 4.5 * room + 60.0)
}

/// An edge's start, middle and end. It bends if going straight would take it under a vertex,
/// where it would look like two edges.
pub(super) fn route(from: Point, to: Point, vertices: &[Point]) -> [Point; 3] {
    let length = distance(from, to).max(1e-9);
    let (x, y) = ((to.0 - from.0) / length, (to.1 - from.1) / length);
    // How far along the edge each vertex is, from 0 to 1, and how far to its side.
    let relative = |point: &Point| {
        let (right, down) = (point.0 - from.0, point.1 - from.1);
        ((right * x + down * y) / length, down * x - right * y)
    };
    let is_near = |&(along, aside): &Point| (0.01..0.99).contains(&along) && aside.abs() < 60.0;
    let near: Vec<_> = vertices.iter().map(relative).filter(is_near).collect();
    let is_clear = |bend: &f64| {
        near.iter()
            .all(|(along, aside)| (aside - 4.0 * along * (1.0 - along) * bend).abs() > RADIUS + 5.0)
    };
    let bends = [0.0, 8.0, -8.0, 16.0, -16.0, 24.0, -24.0, 32.0, -32.0];
    let bend = bends.into_iter().find(is_clear).unwrap_or(0.0);
    [from, ((from.0 + to.0) / 2.0 - bend * y, (from.1 + to.1) / 2.0 + bend * x), to]
}

/// A head half way along a leg.
fn arrow(canvas: &mut Canvas, [from, middle, to]: [Point; 3]) {
    let length = distance(from, to).max(1e-9);
    let (x, y) = ((to.0 - from.0) / length, (to.1 - from.1) / length);
    let corner = |along: f64, aside: f64| {
        (middle.0 + along * x - aside * y, middle.1 + along * y + aside * x)
    };
    let style = format!(r#"fill="{TOUR}" stroke="none""#);
    canvas.line(&[corner(-5.0, 5.0), corner(6.0, 0.0), corner(-5.0, -5.0)], &style);
}
