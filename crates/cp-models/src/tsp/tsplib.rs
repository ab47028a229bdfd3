//! Reads the TSP and ATSP files of TSPLIB, with distances as its manual defines them.

use super::cities::{Cities, LONGEST, MOST_CITIES};
use crate::read::{Fault, Part, Reading, Row, Tsplib, edge_list, node, quoted, refuse, several};

const SECTIONS: [&str; 5] = [
    "NODE_COORD_SECTION",
    "EDGE_WEIGHT_SECTION",
    "EDGE_DATA_SECTION",
    "FIXED_EDGES_SECTION",
    "DISPLAY_DATA_SECTION",
];

type Point = [f64; 3];

/// How distances follow from coordinates.
#[derive(Clone, Copy, PartialEq)]
enum Metric {
    Euclidean,
    Ceiling,
    Manhattan,
    Maximum,
    Att,
    Geographic,
}

/// Each `EDGE_WEIGHT_TYPE`, with its metric and number of coordinates.
const WEIGHT_TYPES: [(&str, Option<(Metric, usize)>); 10] = [
    ("EXPLICIT", None),
    ("EUC_2D", Some((Metric::Euclidean, 2))),
    ("EUC_3D", Some((Metric::Euclidean, 3))),
    ("CEIL_2D", Some((Metric::Ceiling, 2))),
    ("MAN_2D", Some((Metric::Manhattan, 2))),
    ("MAN_3D", Some((Metric::Manhattan, 3))),
    ("MAX_2D", Some((Metric::Maximum, 2))),
    ("MAX_3D", Some((Metric::Maximum, 3))),
    ("ATT", Some((Metric::Att, 2))),
    ("GEO", Some((Metric::Geographic, 2))),
];

/// Whether the file lists the cell at (row, column), going row after row.
type Layout = fn(usize, usize) -> bool;

/// A triangle by columns is the opposite triangle by rows, as the matrix is symmetric.
const LAYOUTS: [(&str, Layout); 9] = [
    ("FULL_MATRIX", |_, _| true),
    ("UPPER_ROW", |row, column| row < column),
    ("LOWER_COL", |row, column| row < column),
    ("LOWER_ROW", |row, column| row > column),
    ("UPPER_COL", |row, column| row > column),
    ("UPPER_DIAG_ROW", |row, column| row <= column),
    ("LOWER_DIAG_COL", |row, column| row <= column),
    ("LOWER_DIAG_ROW", |row, column| row >= column),
    ("UPPER_DIAG_COL", |row, column| row >= column),
];

pub(super) fn read<'a>(
    text: &'a str,
    rows: Vec<Row<'a>>,
    warnings: &mut Vec<Fault<'a>>,
) -> Reading<'a, Cities> {
    let file = Tsplib::read(text, rows, &SECTIONS, warnings)?;
    let is_atsp = file.choice("TYPE", &[("TSP", false), ("ATSP", true)])?;
    let count = file.dimension(MOST_CITIES)?;
    if count == 0 {
        return refuse(file.required("DIMENSION")?.place, "a tour needs at least one city");
    }
    file.required("EDGE_WEIGHT_TYPE")?;
    let mut cities = match file.choice("EDGE_WEIGHT_TYPE", &WEIGHT_TYPES)?.flatten() {
        Some((metric, axes)) => measured(&file, count, metric, axes)?,
        None => explicit(&file, count)?,
    };
    if is_atsp == Some(false) && !cities.symmetric {
        let cause = "the distances are not symmetric, as this says: correct them, or write ATSP";
        return refuse(file.required("TYPE")?.place, cause);
    }
    if let Some(part) = file.part("DISPLAY_DATA_SECTION") {
        cities.positions = points(part, count, 2)?.iter().map(|&[x, y, _]| (x, y)).collect();
    }
    if let Some(part) = file.part("FIXED_EDGES_SECTION") {
        cities.fixed = edge_list(part, count)?;
        cities.symmetric &= is_atsp != Some(true) || cities.fixed.is_empty();
    }
    if let Some(edges) = file.edge_data(count)? {
        let mut distances = vec![None; count * count];
        for (a, b) in edges {
            distances[a * count + b] = cities.distance(a, b);
            if is_atsp != Some(true) {
                distances[b * count + a] = cities.distance(b, a);
            }
        }
        let Cities { distances, symmetric, .. } = Cities::new(count, distances);
        cities = Cities { distances, symmetric: symmetric && cities.symmetric, ..cities };
    }
    Ok(cities)
}

fn explicit<'a>(file: &Tsplib<'a>, count: usize) -> Reading<'a, Cities> {
    let part = file.required("EDGE_WEIGHT_SECTION")?;
    let is_listed = file.choice("EDGE_WEIGHT_FORMAT", &LAYOUTS)?.unwrap_or(LAYOUTS[0].1);
    let places = (0..count * count).map(|at| (at / count, at % count));
    let places: Vec<_> = places.filter(|&(row, column)| is_listed(row, column)).collect();
    let found = part.fields().count();
    if found != places.len() {
        let cause = format!(
            "{count} cities in this EDGE_WEIGHT_FORMAT have {} distances, but the file has {found}",
            places.len()
        );
        return refuse(part.fields().nth(places.len()).unwrap_or(part.end()), cause);
    }
    let mut cells = vec!["0"; count * count];
    for ((row, column), field) in places.into_iter().zip(part.fields()) {
        cells[row * count + column] = field;
        if !is_listed(column, row) {
            cells[column * count + row] = field;
        }
    }
    let mut cities = Cities::from_cells(count, &cells)?;
    if let Some(part) = file.part("NODE_COORD_SECTION") {
        let axes = part.rows.first().map_or(2, |row| row.fields.len().clamp(3, 4) - 1);
        cities.positions = points(part, count, axes)?.iter().map(|&[x, y, _]| (x, y)).collect();
    }
    Ok(cities)
}

fn measured<'a>(
    file: &Tsplib<'a>,
    count: usize,
    metric: Metric,
    axes: usize,
) -> Reading<'a, Cities> {
    if let Some(part) = file.part("EDGE_WEIGHT_SECTION") {
        return refuse(part.place, "listed distances need EDGE_WEIGHT_TYPE: EXPLICIT");
    }
    let part = file.required("NODE_COORD_SECTION")?;
    let points = points(part, count, axes)?;
    let distance = |at: usize| {
        let (a, b) = ((at / count).min(at % count), (at / count).max(at % count));
        match metric.distance(points[a], points[b]) {
            distance if distance <= LONGEST as f64 => Ok(Some(distance as i64)),
            _ => {
                let cause = format!("cities {} and {} are more than {LONGEST} apart", a + 1, b + 1);
                refuse(part.place, cause)
            }
        }
    };
    let distances = (0..count * count).map(distance).collect::<Reading<_>>()?;
    let position = |&[x, y, _]: &Point| match metric {
        // Latitude comes first, and a degree of longitude shrinks away from the equator.
        Metric::Geographic => (radians(y) * radians(points[0][0]).cos().max(0.3), radians(x)),
        _ => (x, y),
    };
    Ok(Cities { positions: points.iter().map(position).collect(), ..Cities::new(count, distances) })
}

/// Each city's coordinates, from rows in any order.
fn points<'a>(part: &Part<'a>, count: usize, axes: usize) -> Reading<'a, Vec<Point>> {
    let mut points = vec![None; count];
    for row in &part.rows {
        if row.fields.len() != axes + 1 {
            let found = several(row.fields.len(), "value");
            let cause = format!("expected a city's number and {axes} coordinates, found {found}");
            return refuse(row.text, cause);
        }
        let (city, mut point) = (node(row.fields[0], count)?, [0.0; 3]);
        for (axis, field) in point.iter_mut().zip(&row.fields[1..]) {
            *axis =
                field.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| {
                    Fault::new(
                        field,
                        format!("expected a number such as 12.5, found {}", quoted(field)),
                    )
                })?;
        }
        if points[city].replace(point).is_some() {
            return refuse(row.text, format!("city {} appears twice", city + 1));
        }
    }
    match points.iter().position(Option::is_none) {
        Some(city) => {
            refuse(part.end(), format!("city {} of {count} has no coordinates", city + 1))
        }
        None => Ok(points.into_iter().flatten().collect()),
    }
}

/// From `DDD.MM`. The published optima rest on truncating the degrees, and on this value of pi.
#[expect(clippy::approx_constant)]
fn radians(angle: f64) -> f64 {
    3.141592 * (angle.trunc() + 5.0 * angle.fract() / 3.0) / 180.0
}

impl Metric {
    /// A whole number.
    fn distance(self, a: Point, b: Point) -> f64 {
        const EARTH_RADIUS: f64 = 6378.388;
        let [x, y, z] = [0, 1, 2].map(|axis| (a[axis] - b[axis]).abs());
        let nearest = |value: f64| (value + 0.5).floor();
        match self {
            Self::Euclidean => nearest((x * x + y * y + z * z).sqrt()),
            Self::Ceiling => (x * x + y * y).sqrt().ceil(),
            Self::Manhattan => nearest(x + y + z),
            Self::Maximum => nearest(x.max(y).max(z)),
            Self::Att => ((x * x + y * y) / 10.0).sqrt().ceil(),
            Self::Geographic => {
                let (north_a, north_b) = (radians(a[0]), radians(b[0]));
                let east = (radians(a[1]) - radians(b[1])).cos();
                let (apart, summed) = ((north_a - north_b).cos(), (north_a + north_b).cos());
                let cosine = 0.5 * ((1.0 + east) * apart - (1.0 - east) * summed);
                (EARTH_RADIUS * cosine.clamp(-1.0, 1.0).acos() + 1.0).floor()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::read;
    use super::*;
    use crate::read::assert_refusals;

    fn cities(text: &str) -> Cities {
        read(text, &mut Vec::new()).unwrap_or_else(|fault| panic!("{text:?}: {fault:?}"))
    }

    #[test]
    fn every_layout_gives_the_same_distances() {
        let plain = cities("0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0");
        for (layout, numbers) in [
            ("FULL_MATRIX", "9999 1 2 3 1\n9999 4 5 2 4 9999 6 3 5 6 9999"),
            ("UPPER_ROW", "1 2 3\n4 5\n6"),
            ("LOWER_COL", "1 2 3 4 5 6"),
            ("LOWER_ROW", "1\n2 4\n3 5 6"),
            ("UPPER_COL", "1 2 4 3 5 6"),
            ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
            ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
            ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
            ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ] {
            let text = format!(
                "NAME : four\nTYPE: TSP (made up)\nCOMMENT: a\nCOMMENT: b\nDIMENSION :4\n\
                 EDGE_WEIGHT_TYPE EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout} \n\
                 EDGE_WEIGHT_SECTION\n{numbers}\n EOF\n"
            );
            assert_eq!(cities(&text), plain, "{layout}");
        }
    }

    #[test]
    fn each_metric_rounds_in_its_own_way() {
        for (metric, a, b, distance) in [
            ("EUC_2D", "0 0", "1.5 2", 3),
            ("EUC_2D", "0 0", "1e0 1", 1),
            ("CEIL_2D", "0 0", "1 1", 2),
            ("EUC_3D", "0 0 0", "2 3 6", 7),
            ("MAN_2D", "0 0", "-1.2 2.4", 4),
            ("MAX_3D", "0 0 0", "1 -2.6 2", 3),
            ("ATT", "0 0", "10 0", 4),
            ("ATT", "0 0", "30 10", 10),
            // 59 minutes either side of the equator; rounding the degrees would give 72.
            ("GEO", "0.59 10", "-0.59 10", 219),
        ] {
            let text = format!(
                "DIMENSION: 2\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n2 {b}\n1 {a}"
            );
            assert_eq!(cities(&text).distance(0, 1), Some(distance), "{metric}");
        }
    }

    #[test]
    fn fixed_and_listed_edges_are_honoured() {
        let read = cities(
            "DIMENSION: 3\nEDGE_WEIGHT_TYPE: MAN_2D\nFIXED_EDGES_SECTION\n1 3\n-1\n\
             NODE_COORD_SECTION\n1 0 0\n2 0 1\n3 0 3\nEDGE_DATA_SECTION\n1 3\n3 2\n-1",
        );
        assert_eq!(read.fixed, [(0, 2)]);
        assert_eq!(read.distances, cities("0 - 3\ninf 0 2\n3 2 0").distances);
    }

    #[test]
    fn a_bad_file_gets_its_line_and_cause() {
        let start = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n";
        let endings = [
            ("", 4, "city 2 of 2 has no coordinates"),
            ("1 1 1", 5, "city 1 appears twice"),
            ("3 1 1", 5, "numbered 1 to 2"),
            ("2 1", 5, "2 coordinates"),
            ("2 1 nan", 5, "expected a number"),
            ("2 1 1e300", 3, "apart"),
            ("2 1 1\nDEMAND_SECTION\n1 5", 6, "DEMAND_SECTION changes the problem"),
            ("2 1 1\nGTSP_SET_SECTION\n1 5", 6, "changes the problem"),
            ("2 1 1\nEDGE_WEIGHT_SECTION\n1", 6, "need EDGE_WEIGHT_TYPE: EXPLICIT"),
            ("2 1 1\nFIXED_EDGES_SECTION\n1 2", 7, "does not end with -1"),
            ("2 1 1\nDIMENSION: 3", 6, "DIMENSION appears twice"),
            ("2 1 1\nTYPE: CVRP", 6, "TYPE `CVRP` is not supported"),
            ("2 1 1\nEOF\n3 1 1", 7, "more after EOF"),
        ];
        for (ending, line, words) in endings {
            assert_refusals(read, &[(&format!("{start}{ending}"), line, words)]);
        }
        let listed = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_SECTION\n0 1\n";
        assert_refusals(
            read,
            &[
                ("DIMENSION: 1000000000\nNODE_COORD_SECTION", 1, "past the limit of 1000"),
                ("DIMENSION: 0\nNODE_COORD_SECTION", 1, "at least one city"),
                ("NODE_COORD_SECTION\n1 0 0", 2, "the file has no DIMENSION"),
                ("DIMENSION: 2\nEDGE_WEIGHT_TYPE: XRAY1", 2, "`XRAY1` is not supported"),
                ("DIMENSION: 1\nEDGE_WEIGHT_TYPE: GEO\n1 0 0", 3, "in no section"),
                (&format!("{listed}1"), 5, "have 4 distances, but the file has 3"),
                (&format!("{listed}1 0\n7"), 6, "but the file has 5"),
                ("0 2e12\n1 0", 1, "past the limit of 12 digits"),
                ("0 1\nfar 0", 2, "expected a number, found `far`"),
            ],
        );
    }
}
