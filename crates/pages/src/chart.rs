//! What a plot shows. Coordinates are the data's own; the axes take the logarithms.

use crate::axis::Axis;

pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Of the plot itself, in pixels.
    pub height: i32,
    /// Each line is thinner than the one before, so that lines that coincide all show.
    pub layered: bool,
}

pub struct Series {
    /// Its entry in the legend; none if empty.
    pub label: String,
    pub mark: Mark,
}

/// A point that an axis cannot show, such as NaN, or zero on a logarithmic axis, leaves a gap.
#[derive(Clone)]
pub enum Mark {
    Line(Vec<(f64, f64)>),
    /// A dashed line, for a limit or an ideal.
    Guide(Vec<(f64, f64)>),
    /// `(x, lowest y, highest y)`.
    Band(Vec<(f64, f64, f64)>),
    /// `(x, height)`, each bar one unit wide.
    Bars(Vec<(f64, f64)>),
    /// Dots, each with a note beside it, which may be empty.
    Dots(Vec<(f64, f64, String)>),
    /// A pale rectangle between two corners, behind whatever follows.
    Area([(f64, f64); 2]),
    /// Nothing is drawn, but the axes hold these two corners.
    Room([(f64, f64); 2]),
    /// Rectangles between two corners, each shaded by a size, with a scale in the legend.
    Cells(Vec<([(f64, f64); 2], f64)>),
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, series: Vec::new(), height: 330, layered: false }
    }

    /// Adds a series, unless it has no finite point.
    #[must_use]
    pub fn with(mut self, label: impl Into<String>, mark: Mark) -> Self {
        if mark.points().iter().any(|(x, y)| x.is_finite() && y.is_finite()) {
            self.series.push(Series { label: label.into(), mark });
        }
        self
    }
}

impl Mark {
    pub(crate) fn points(&self) -> Vec<(f64, f64)> {
        match self {
            Self::Line(points) | Self::Guide(points) => points.clone(),
            Self::Band(band) => {
                band.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]).collect()
            }
            Self::Bars(bars) => {
                bars.iter().flat_map(|&(x, y)| [(x - 0.5, y), (x + 0.5, y), (x, 0.0)]).collect()
            }
            Self::Area(corners) | Self::Room(corners) => corners.into(),
            Self::Cells(cells) => cells.iter().flat_map(|cell| cell.0).collect(),
            Self::Dots(dots) => dots.iter().map(|&(x, y, _)| (x, y)).collect(),
        }
    }
}
