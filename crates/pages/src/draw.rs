//! Drawing a chart as SVG.

use anyhow::Result;
use mufu_numbers::significant;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::axis::Extent;
use crate::chart::{Chart, Mark};

const WIDTH: i32 = 860;
const LEFT: i32 = 92;
const RIGHT: i32 = WIDTH - 30;
/// No font is at hand to measure, so this is a generous width of a letter at 13 pixels.
const LETTER: i32 = 7;

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(130, 130, 130),
];

type Pixel = (i32, i32);

struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    chart: &'a Chart,
    x: Extent,
    y: Extent,
    top: i32,
    /// Of the series that is being drawn.
    line_width: u32,
    /// The boxes that dots and their notes have taken.
    taken: Vec<[Pixel; 2]>,
}

impl Chart {
    pub fn to_svg(&self) -> Result<String> {
        // A point that leaves a gap takes no room on the other axis either.
        let is_shown =
            |&(x, y): &(f64, f64)| self.x.position(x).is_finite() && self.y.position(y).is_finite();
        let points = self.series.iter().flat_map(|series| series.mark.points());
        let points: Vec<_> = points.filter(is_shown).collect();
        let legend = legend_spots(self);
        let top = legend.iter().map(|spot| spot.1).max().unwrap_or(0).max(26) + 18;
        let mut svg = String::new();
        let size = (WIDTH as u32, (top + self.height + 58) as u32);
        let mut canvas = Canvas {
            area: SVGBackend::with_string(&mut svg, size).into_drawing_area(),
            chart: self,
            x: self.x.fit(points.iter().map(|point| point.0), 9.0, false),
            y: self.y.fit(points.iter().map(|point| point.1), 8.0, true),
            top,
            line_width: 2,
            taken: Vec::new(),
        };
        canvas.frame()?;
        let mut layers = self.series.len() as u32;
        for ((series, colour), spot) in self.series.iter().zip(COLOURS.iter().cycle()).zip(legend) {
            if self.layered {
                canvas.line_width = layers;
                layers -= 1;
            }
            canvas.mark(&series.mark, *colour)?;
            canvas.legend_entry(&series.label, &series.mark, *colour, spot)?;
        }
        canvas.notes()?;
        canvas.area.present()?;
        drop(canvas);
        // XML has no way to write these, not even an escape.
        let is_illegal =
            |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
        Ok(svg.replace(is_illegal, " "))
    }
}

fn size_range(cells: &[([(f64, f64); 2], f64)]) -> [f64; 2] {
    let sizes = || cells.iter().map(|cell| cell.1).filter(|size| size.is_finite());
    [sizes().fold(f64::NAN, f64::min), sizes().fold(f64::NAN, f64::max)]
}

/// From pale to dark blue, as `share` goes from 0 to 1.
fn shade(share: f64) -> RGBColor {
    let share = if share.is_nan() { 0.5 } else { share };
    let channel = |pale: f64, dark: f64| (pale + share * (dark - pale)) as u8;
    RGBColor(channel(236.0, 3.0), channel(244.0, 45.0), channel(250.0, 110.0))
}

/// The legend runs in lines above the plot, where it can hide nothing.
fn legend_spots(chart: &Chart) -> Vec<Pixel> {
    let mut next = (LEFT, 46);
    let spot = |label: &String| {
        if label.is_empty() {
            return (0, 0);
        }
        let width = 48 + LETTER * label.chars().count() as i32;
        let spot = if next.0 + width > WIDTH && next.0 > LEFT { (LEFT, next.1 + 19) } else { next };
        next = (spot.0 + width, spot.1);
        spot
    };
    chart.series.iter().map(|series| &series.label).map(spot).collect()
}

impl Canvas<'_> {
    fn column(&self, position: f64) -> i32 {
        LEFT + ((position - self.x.from) / (self.x.to - self.x.from) * f64::from(RIGHT - LEFT))
            .round() as i32
    }

    fn line(&self, position: f64) -> i32 {
        self.top
            + ((self.y.to - position) / (self.y.to - self.y.from) * f64::from(self.chart.height))
                .round() as i32
    }

    fn pixel(&self, x: f64, y: f64) -> Option<Pixel> {
        let (x, y) = (self.chart.x.position(x), self.chart.y.position(y));
        (x.is_finite() && y.is_finite()).then(|| (self.column(x), self.line(y)))
    }

    fn write(
        &self,
        text: &str,
        at: Pixel,
        size: u32,
        anchor: HPos,
        turn: FontTransform,
    ) -> Result<()> {
        // plotters shrinks a font by this factor.
        let font = ("sans-serif", f64::from(size) * 1.24).into_font().transform(turn);
        let style = font.color(&RGBColor(30, 30, 30)).pos(Pos::new(anchor, VPos::Center));
        Ok(self.area.draw_text(text, &style, at)?)
    }

    fn label(&self, text: &str, at: Pixel, anchor: HPos) -> Result<()> {
        self.write(text, at, 13, anchor, FontTransform::None)
    }

    fn frame(&self) -> Result<()> {
        let (top, bottom, grid) = (self.top, self.top + self.chart.height, RGBColor(228, 228, 228));
        self.area.fill(&WHITE)?;
        for (position, label) in &self.x.ticks {
            let x = self.column(*position);
            self.area.draw(&PathElement::new([(x, top), (x, bottom + 4)], grid))?;
            self.label(label, (x, bottom + 16), HPos::Center)?;
        }
        for (position, label) in &self.y.ticks {
            let y = self.line(*position);
            // A line along a named row would strike through the row's notes.
            let end = if self.chart.y.is_named() { LEFT } else { RIGHT };
            self.area.draw(&PathElement::new([(LEFT - 4, y), (end, y)], grid))?;
            self.label(label, (LEFT - 8, y), HPos::Right)?;
        }
        self.area.draw(&Rectangle::new([(LEFT, top), (RIGHT, bottom)], RGBColor(120, 120, 120)))?;
        self.write(&self.chart.title, (WIDTH / 2, 20), 16, HPos::Center, FontTransform::None)?;
        self.label(&self.chart.x.label, ((LEFT + RIGHT) / 2, bottom + 40), HPos::Center)?;
        self.write(
            &self.chart.y.label,
            (14, (top + bottom) / 2),
            13,
            HPos::Center,
            FontTransform::Rotate270,
        )
    }

    fn stroke(&self, mut path: Vec<Pixel>, dashed: bool, colour: RGBColor) -> Result<()> {
        path.dedup();
        match path[..] {
            [] => (),
            [only] => self.area.draw(&Circle::new(only, 2, colour.filled()))?,
            _ if dashed => {
                self.area.draw(&DashedPathElement::new(path, 7, 5, colour.stroke_width(2)))?
            }
            _ => self.area.draw(&PathElement::new(path, colour.stroke_width(self.line_width)))?,
        }
        Ok(())
    }

    fn rectangle(&self, corners: [(f64, f64); 2], colour: RGBAColor) -> Result<()> {
        if let [Some(from), Some(to)] = corners.map(|(x, y)| self.pixel(x, y)) {
            self.area.draw(&Rectangle::new([from, to], colour.filled()))?;
        }
        Ok(())
    }

    /// The shades of the cells, between their least size and their greatest.
    fn scale(&self, cells: &[([(f64, f64); 2], f64)], (x, y): Pixel) -> Result<()> {
        const STEPS: i32 = 12;
        let [least, most] = size_range(cells).map(|size| significant(size, 3));
        self.label(&least, (x - 6, y), HPos::Right)?;
        for step in 0..STEPS {
            let colour = shade(f64::from(step) / f64::from(STEPS - 1)).filled();
            self.area.draw(&Rectangle::new(
                [(x + 10 * step, y - 6), (x + 10 * step + 10, y + 6)],
                colour,
            ))?;
        }
        self.label(&most, (x + 10 * STEPS + 6, y), HPos::Left)
    }

    fn mark(&mut self, mark: &Mark, colour: RGBColor) -> Result<()> {
        match mark {
            Mark::Line(points) | Mark::Guide(points) => {
                let pixels: Vec<_> = points.iter().map(|&(x, y)| self.pixel(x, y)).collect();
                for run in pixels.split(Option::is_none) {
                    self.stroke(
                        run.iter().flatten().copied().collect(),
                        matches!(mark, Mark::Guide(_)),
                        colour,
                    )?;
                }
            }
            Mark::Band(band) => {
                let edges = |&(x, low, high)| self.pixel(x, low).zip(self.pixel(x, high));
                for run in band.iter().map(edges).collect::<Vec<_>>().split(Option::is_none) {
                    let (low, high): (Vec<_>, Vec<_>) = run.iter().flatten().copied().unzip();
                    let outline: Vec<_> =
                        low.iter().chain(high.iter().rev()).chain(low.first()).copied().collect();
                    self.area.draw(&Polygon::new(outline.clone(), colour.mix(0.4)))?;
                    self.area.draw(&PathElement::new(outline, colour))?;
                }
            }
            Mark::Bars(bars) => {
                for &(x, height) in bars {
                    if let Some(corner) = self.pixel(x - 0.4, height) {
                        let base = self
                            .pixel(x + 0.4, 0.0)
                            .unwrap_or((self.column(x + 0.4), self.top + self.chart.height));
                        self.area.draw(&Rectangle::new([corner, base], colour.filled()))?;
                    }
                }
            }
            Mark::Room(_) => (),
            Mark::Area(corners) => self.rectangle(*corners, colour.mix(0.15))?,
            Mark::Cells(cells) => {
                let [least, most] = size_range(cells);
                for &(corners, size) in cells.iter().filter(|cell| cell.1.is_finite()) {
                    self.rectangle(corners, shade((size - least) / (most - least)).mix(1.0))?;
                }
            }
            Mark::Dots(dots) => {
                for (x, y) in
                    dots.iter().filter_map(|&(x, y, _)| self.pixel(x, y)).collect::<Vec<_>>()
                {
                    self.area.draw(&Circle::new((x, y), 4, colour.mix(0.85).filled()))?;
                    self.taken.push([(x - 4, y - 4), (x + 4, y + 4)]);
                }
            }
        }
        Ok(())
    }

    fn legend_entry(
        &self,
        label: &str,
        mark: &Mark,
        colour: RGBColor,
        (x, y): Pixel,
    ) -> Result<()> {
        match mark {
            _ if label.is_empty() => return Ok(()),
            Mark::Line(_) | Mark::Guide(_) => {
                self.stroke(vec![(x, y), (x + 20, y)], matches!(mark, Mark::Guide(_)), colour)?;
            }
            Mark::Cells(cells) => {
                self.scale(cells, (RIGHT - 180, y))?;
                return self.label(label, (x, y), HPos::Left);
            }
            Mark::Area(_) => {
                self.area.draw(&Rectangle::new(
                    [(x, y - 5), (x + 20, y + 5)],
                    colour.mix(0.15).filled(),
                ))?;
            }
            Mark::Dots(_) => self.area.draw(&Circle::new((x + 12, y), 4, colour.filled()))?,
            _ => self
                .area
                .draw(&Rectangle::new([(x, y - 5), (x + 20, y + 5)], colour.mix(0.6).filled()))?,
        }
        self.label(label, (x + 26, y), HPos::Left)
    }

    /// Puts each dot's note in the nearest free spot, with a leader if that is not beside it.
    fn notes(&mut self) -> Result<()> {
        let dots = self.chart.series.iter().flat_map(|series| match &series.mark {
            Mark::Dots(dots) => &dots[..],
            _ => &[],
        });
        let noted = dots.filter(|dot| !dot.2.is_empty());
        let mut notes: Vec<_> =
            noted.filter_map(|(x, y, note)| Some((self.pixel(*x, *y)?, note))).collect();
        // From the top down, so that leaders seldom cross.
        notes.sort_by_key(|&((x, y), _)| (y, x));
        for ((x, y), note) in notes {
            let width = LETTER * note.chars().count() as i32;
            let rises = (0..30).flat_map(|step| [-8 * step, 8 * step]);
            let spots = rises.flat_map(|rise: i32| {
                let gap = 8 + rise.abs() / 2;
                [(x + gap, y + rise), (x - gap - width, y + rise)]
            });
            let Some([from, to]) = spots
                .map(|(left, y)| [(left, y - 7), (left + width, y + 7)])
                .find(|&spot| self.is_free(spot))
            else {
                continue;
            };
            let (edge, anchor) =
                if from.0 > x { (from.0, HPos::Left) } else { (to.0, HPos::Right) };
            if from.1 + 7 != y {
                self.area.draw(&PathElement::new(
                    [(x, y), (edge, from.1 + 7)],
                    RGBColor(160, 160, 160),
                ))?;
            }
            self.write(note, (edge, from.1 + 7), 12, anchor, FontTransform::None)?;
            self.taken.push([from, to]);
        }
        Ok(())
    }

    fn is_free(&self, [(left, top), (right, bottom)]: [Pixel; 2]) -> bool {
        let inside =
            left > LEFT && right < RIGHT && top > self.top && bottom < self.top + self.chart.height;
        inside
            && self
                .taken
                .iter()
                .all(|[a, b]| right < a.0 || left > b.0 || bottom < a.1 || top > b.1)
    }
}
