//! Stereo from a drawing's wedges, or from coordinates in space.

use crate::{
    BondKind,
    element::Element,
    graph::{Edge, Graph, Link},
    stereo::Stereo,
};

pub(super) type Point = [f64; 3];

/// How a bond leaves its first atom.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wedge {
    Flat,
    Up,
    Down,
    /// A wavy or a crossed bond: the stereo is unknown.
    Either,
}

/// Below these, unit vectors are too near a plane or a line to show a side.
const LEAST_VOLUME: f64 = 0.03;
const LEAST_SINE: f64 = 0.03;

struct Geometry<'a> {
    graph: &'a Graph,
    points: &'a [Point],
    wedges: &'a [Wedge],
    is_3d: bool,
}

pub(super) fn stereo(graph: &Graph, points: &[Point], wedges: &[Wedge]) -> Vec<Stereo> {
    let is_3d = points.iter().any(|point| (point[2] - points[0][2]).abs() > 1e-3);
    let geometry = Geometry { graph, points, wedges, is_3d };
    let centres = (0..points.len()).filter_map(|atom| geometry.centre(atom));
    let doubles = graph.bonds.iter().zip(wedges).filter_map(|(bond, &wedge)| {
        let is_known = bond.order == BondKind::Double && wedge != Wedge::Either;
        is_known.then(|| geometry.double_bond(bond))?
    });
    centres.chain(doubles).collect()
}

impl Geometry<'_> {
    /// A wedge speaks only of the atom at its narrow end.
    fn wedge(&self, atom: usize, link: &Link) -> Wedge {
        let bond = &self.graph.bonds[link.bond];
        let applies = bond.ends[0] == atom && !bond.is_multiple();
        if applies { self.wedges[link.bond] } else { Wedge::Flat }
    }

    fn is_unknown(&self, atom: usize) -> bool {
        self.graph.links[atom].iter().any(|link| self.wedge(atom, link) == Wedge::Either)
    }

    fn direction(&self, from: usize, to: usize) -> Point {
        let step = minus(self.points[to], self.points[from]);
        let length = dot(step, step).sqrt().max(f64::MIN_POSITIVE);
        step.map(|part| part / length)
    }

    fn centre(&self, atom: usize) -> Option<Stereo> {
        let (node, links) = (&self.graph.atoms[atom], &self.graph.links[atom]);
        // Coordinates catch an amine on one side, but it flips freely.
        let is_amine = self.is_3d && node.element == Element::N && node.charge == 0;
        if !(3..=4).contains(&links.len()) || is_amine || self.is_unknown(atom) {
            return None;
        }
        // A missing fourth ligand is on the same side of the other three as the centre is.
        let (mut ligands, mut corners) = ([None; 4], [[0.0; 3]; 4]);
        for (index, link) in links.iter().enumerate() {
            ligands[index] = Some(link.atom);
            corners[index] = self.direction(atom, link.atom);
            if !self.is_3d {
                corners[index][2] = match self.wedge(atom, link) {
                    Wedge::Up => 1.0,
                    Wedge::Down => -1.0,
                    Wedge::Flat | Wedge::Either => 0.0,
                };
            }
        }
        if !self.is_3d && links.len() == 3 && volume(corners).abs() <= LEAST_VOLUME {
            // A T is read as a Fischer projection, whose missing arm is wedged like its stem.
            corners[3][2] = corners[0][2] + corners[1][2] + corners[2][2];
        }
        let volume = volume(corners);
        (volume.abs() > LEAST_VOLUME).then(|| Stereo::centre(atom, ligands, volume > 0.0))
    }

    fn double_bond(&self, bond: &Edge) -> Option<Stereo> {
        let axis = self.direction(bond.ends[0], bond.ends[1]);
        let off_axis = |end: usize| {
            let links = self.graph.links[end].iter();
            let singles = links.filter(|link| !self.graph.bonds[link.bond].is_multiple());
            singles
                .map(|link| (link.atom, cross(axis, self.direction(end, link.atom))))
                .find(|&(_, normal)| dot(normal, normal).sqrt() > LEAST_SINE)
                .filter(|_| !self.is_unknown(end))
        };
        let (first, first_normal) = off_axis(bond.ends[0])?;
        let (second, second_normal) = off_axis(bond.ends[1])?;
        let is_same_side = dot(first_normal, second_normal) > 0.0;
        Stereo::double_bond(self.graph, bond.ends, [first, second], is_same_side)
    }
}

/// Positive if, seen from the first corner, the other three run clockwise.
fn volume(corners: [Point; 4]) -> f64 {
    let [first, second, third] = [1, 2, 3].map(|index| minus(corners[index], corners[0]));
    dot(first, cross(second, third))
}

fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
