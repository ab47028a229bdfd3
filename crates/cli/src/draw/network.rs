//! Draws a coloured graph or a tour.

use super::canvas::{Canvas, FAINT, INK, Point, colour, printable, text_width};
use super::layout::{distance, extent};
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
    let labels: Vec<_> = network.labels.iter().map(|label| shortened(label)).collect();
    let radius = if is_labelled { RADIUS } else { 3.5 };
    let width_of = |label: &String| {
        if is_labelled { (text_width(label, FONT) + 8.0).max(2.0 * radius) } else { 2.0 * radius }
    };
    let widest = labels.iter().map(width_of).fold(2.0 * radius, f64::max);
    let side = if is_labelled { side_for(places, widest + 10.0) } else { 1400.0 };
    let margin = (widest / 2.0 + 16.0, radius + 16.0);
    let points: Vec<_> =
        places.iter().map(|(x, y)| (margin.0 + x * side, margin.1 + y * side)).collect();
    let (width, height) = extent(&points).1;
    let mut canvas = Canvas::new(width + 2.0 * margin.0, height + 2.0 * margin.1);

    let stroke = if network.tour.is_empty() { FAINT } else { "#cbd2d9" };
    let thickness = if network.edges.len() > 5 * points.len() { 0.6 } else { 1.4 };
    canvas.add(format_args!(r#"<g stroke="{stroke}" stroke-width="{thickness}">"#));
    network.edges.iter().for_each(|&(a, b)| canvas.line(&[points[a], points[b]], ""));
    canvas.add(format_args!("</g>"));
    if let Some(first) = network.tour.first() {
        let stops: Vec<_> =
            network.tour.iter().chain([first]).map(|&vertex| points[vertex]).collect();
        canvas.line(&stops, &format!(r#"stroke="{TOUR}" stroke-width="2.5""#));
        for leg in stops.windows(2).filter(|_| network.directed) {
            arrow(&mut canvas, leg[0], leg[1]);
        }
    }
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

fn shortened(label: &str) -> String {
    match label.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &label[..end]),
        None => label.into(),
    }
}

/// A side that puts the closest vertices `gap` apart, within reason.
fn side_for(places: &[Point], gap: f64) -> f64 {
    let gaps = cp_core::pairs(places.len()).map(|(a, b)| distance(places[a], places[b]));
    let closest = gaps.filter(|&gap| gap > 0.0).fold(1.0, f64::min);
    let room = (places.len() as f64).sqrt() * gap;
    (gap / closest).clamp(1.6 * room + 60.0, 4.5 * room + 60.0)
}

/// A head half way along a leg.
fn arrow(canvas: &mut Canvas, from: Point, to: Point) {
    let length = distance(from, to).max(1e-9);
    let (x, y) = ((to.0 - from.0) / length, (to.1 - from.1) / length);
    let middle = ((from.0 + to.0) / 2.0, (from.1 + to.1) / 2.0);
    let corner = |along: f64, aside: f64| {
        (middle.0 + along * x - aside * y, middle.1 + along * y + aside * x)
    };
    canvas.line(
        &[corner(-5.0, 5.0), corner(6.0, 0.0), corner(-5.0, -5.0)],
        &format!(r#"fill="{TOUR}""#),
    );
}
