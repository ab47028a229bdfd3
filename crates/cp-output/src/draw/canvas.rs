//! Writes SVG.

use std::fmt::{self, Write};

pub(super) type Point = (f64, f64);

pub(super) const INK: &str = "#1f2933";
pub(super) const FAINT: &str = "#9aa5b1";

/// Okabe and Ito's colours, which the colour-blind can tell apart, each with a colour for its text.
const PALETTE: [(&str, &str); 7] = [
    ("#e69f00", INK),
    ("#56b4e9", INK),
    ("#009e73", "#fff"),
    ("#cc79a7", INK),
    ("#f0e442", INK),
    ("#0072b2", "#fff"),
    ("#d55e00", "#fff"),
];

/// A fill that differs from those before it, and a colour for text on it.
pub(super) fn colour(index: usize) -> (String, &'static str) {
    if let Some(&(fill, text)) = PALETTE.get(index) {
        return (fill.into(), text);
    }
    // The golden angle keeps every new hue far from the last few.
    let (hue, is_light) = ((index as f64 * 137.508 + 30.0) % 360.0, index % 2 == 1);
    let lightness = if is_light { 78 } else { 36 };
    (format!("hsl({hue:.0},60%,{lightness}%)"), if is_light { INK } else { "#fff" })
}

/// About how wide text is, erring on the wide side: the viewer chooses the font.
pub(super) fn text_width(text: &str, size: f64) -> f64 {
    text.chars().map(|c| if c >= '\u{2e80}' { 1.0 } else { 0.62 }).sum::<f64>() * size
}

pub(super) fn shortened(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A length with at most one decimal.
pub(super) struct Short(pub(super) f64);

impl fmt::Display for Short {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Adding zero turns -0 into 0.
        write!(out, "{}", (self.0 * 10.0).round() / 10.0 + 0.0)
    }
}

/// Text that stays text in XML.
pub(super) struct Escaped<'a>(pub(super) &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            _ => out.write_char(printable(c)),
        })
    }
}

/// Neither XML nor a terminal may be given a file's control characters.
pub(super) fn printable(c: char) -> char {
    if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { '\u{fffd}' } else { c }
}

/// A rectangle of SVG elements, with its origin at the top left.
pub(super) struct Canvas {
    width: f64,
    height: f64,
    body: String,
}

impl Canvas {
    pub(super) fn new(width: f64, height: f64) -> Self {
        Self { width, height, body: String::new() }
    }

    /// Just a line of text.
    pub(super) fn note(text: &str) -> Self {
        let mut canvas = Self::new(text_width(text, 14.0) + 40.0, 40.0);
        canvas.text((canvas.width / 2.0, 20.0), 14.0, INK, text);
        canvas
    }

    /// The panels in rows, a little wider than tall.
    pub(super) fn tiled(panels: &[Self]) -> Self {
        Self::in_columns(panels, (panels.len() * 2).isqrt().max(1))
    }

    pub(super) fn in_columns(panels: &[Self], columns: usize) -> Self {
        let width = panels.iter().map(|panel| panel.width).fold(0.0, f64::max);
        let height = panels.iter().map(|panel| panel.height).fold(0.0, f64::max);
        let rows = panels.len().div_ceil(columns);
        let mut sheet = Self::new(width * columns as f64, height * rows as f64);
        for (index, panel) in panels.iter().enumerate() {
            let (x, y) = (width * (index % columns) as f64, height * (index / columns) as f64);
            sheet.put(panel, (x, y));
        }
        sheet
    }

    /// The panels from the top down, centred.
    pub(super) fn stacked(mut panels: Vec<Self>) -> Self {
        if panels.len() == 1 {
            return panels.remove(0);
        }
        let mut sheet = Self::new(panels.iter().map(|panel| panel.width).fold(0.0, f64::max), 0.0);
        for panel in &panels {
            sheet.put(panel, ((sheet.width - panel.width) / 2.0, sheet.height));
            sheet.height += panel.height;
        }
        sheet
    }

    /// With a line of text above it, unless that is empty.
    pub(super) fn titled(self, title: &str) -> Self {
        if title.is_empty() {
            return self;
        }
        let mut heading = Self::new(text_width(title, 15.0), 26.0);
        heading.text((heading.width / 2.0, 18.0), 15.0, INK, title);
        Self::stacked(vec![heading, self])
    }

    fn put(&mut self, panel: &Self, (x, y): Point) {
        let (x, y) = (Short(x), Short(y));
        self.add(format_args!("<g transform=\"translate({x} {y})\">\n{}</g>", panel.body));
    }

    /// Adds a line of markup, in which any user's text is already [`Escaped`].
    pub(super) fn add(&mut self, markup: fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.body, "{markup}");
    }

    /// Text centred on a point.
    pub(super) fn text(&mut self, (x, y): Point, size: f64, fill: &str, text: &str) {
        let (x, y, size, text) = (Short(x), Short(y + 0.35 * size), Short(size), Escaped(text));
        self.add(format_args!(
            r#"<text x="{x}" y="{y}" font-size="{size}" fill="{fill}">{text}</text>"#
        ));
    }

    /// A rectangle around a point. Corners of half its height make a circle or a pill.
    pub(super) fn rectangle(
        &mut self,
        (x, y): Point,
        (width, height): Point,
        corner: f64,
        style: &str,
    ) {
        let (x, y) = (Short(x - width / 2.0), Short(y - height / 2.0));
        let (width, height, corner) = (Short(width), Short(height), Short(corner));
        self.add(format_args!(
            r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{corner}" {style}/>"#
        ));
    }

    /// A line through the points.
    pub(super) fn line(&mut self, points: &[Point], style: &str) {
        let points: Vec<_> =
            points.iter().map(|&(x, y)| format!("{},{}", Short(x), Short(y))).collect();
        self.add(format_args!(r#"<polyline points="{}" {style}/>"#, points.join(" ")));
    }

    /// A parabola through three points, the second half way.
    pub(super) fn curve(&mut self, [from, middle, to]: [Point; 3]) {
        let control =
            (2.0 * middle.0 - (from.0 + to.0) / 2.0, 2.0 * middle.1 - (from.1 + to.1) / 2.0);
        let [from, control, to] =
            [from, control, to].map(|(x, y)| format!("{} {}", Short(x), Short(y)));
        self.add(format_args!(r#"<path d="M{from}Q{control} {to}"/>"#));
    }

    /// A whole file, on white so that it can be read on a dark page too.
    pub(super) fn document(&self, definitions: &str) -> String {
        let (width, height) = (self.width.ceil(), self.height.ceil());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"Helvetica, Arial, sans-serif\" text-anchor=\"middle\" fill=\"none\" \
             stroke-linejoin=\"round\" stroke-linecap=\"round\">\n\
             {definitions}<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}</svg>\n",
            self.body
        )
    }
}
