//! Edges as SVG path data: lines, arrows, loops, and bows for the parallel ones.

use std::collections::HashMap;
use std::fmt::Write;

use super::super::layout::Point;

/// How far each further edge between two nodes bows out, in pixels.
const BOW: f32 = 9.0;
/// The length of an arrowhead.
const HEAD: f32 = 6.0;

/// Draws the edges of one figure.
pub struct Pen<'a> {
    centres: &'a [Point],
    directed: bool,
    /// How many edges each pair of nodes has had.
    drawn: HashMap<(u32, u32), u32>,
}

impl<'a> Pen<'a> {
    pub fn new(centres: &'a [Point], directed: bool) -> Self {
        Self { centres, directed, drawn: HashMap::new() }
    }

    /// Adds the edge from `a` to `b` to `path`.
    pub fn draw(&mut self, path: &mut String, a: u32, b: u32) {
        let count = self.drawn.entry((a.min(b), a.max(b))).or_default();
        let earlier = std::mem::replace(count, *count + 1);
        let [from, to] = [a, b].map(|node| self.centres[node as usize]);
        let mut stroke = |command: char, points: &[Point]| {
            let points: Vec<_> = points
                .iter()
                .map(|[x, y]| format!("{} {}", x.round() as i32, y.round() as i32))
                .collect();
            write!(path, "{command}{}", points.join(" ")).expect("a String takes any text");
        };
        stroke('M', &[from]);
        if a == b {
            let reach = 30.0 + BOW * earlier.min(4) as f32;
            return stroke(
                'C',
                &[
                    [from[0] + reach, from[1] - reach / 4.0],
                    [from[0] + reach / 4.0, from[1] - reach],
                    from,
                ],
            );
        }
        let length = (to[0] - from[0]).hypot(to[1] - from[1]).max(1.0);
        let along = [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
        // They bow to either side in turn, whichever way they lead.
        let side = if earlier.is_multiple_of(2) == (a < b) { 1.0 } else { -1.0 };
        let bow = side * BOW * earlier.div_ceil(2).min(4) as f32;
        let beside_middle = |ahead: f32, aside: f32| {
            let middle = [(from[0] + to[0]) / 2.0, (from[1] + to[1]) / 2.0];
            [
                middle[0] + ahead * along[0] - aside * along[1],
                middle[1] + ahead * along[1] + aside * along[0],
            ]
        };
        match earlier {
            0 => stroke('L', &[to]),
            _ => stroke('Q', &[beside_middle(0.0, 2.0 * bow), to]),
        }
        // In the middle, where no node hides it.
        if self.directed {
            stroke('M', &[beside_middle(-HEAD / 2.0, bow - HEAD / 2.0)]);
            stroke('L', &[beside_middle(HEAD / 2.0, bow)]);
            stroke('L', &[beside_middle(-HEAD / 2.0, bow + HEAD / 2.0)]);
        }
    }
}
