//! The figures of the page, as shapes for its template.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::super::layout::{self, Drawing, Point};
use super::reasons::{Reasons, signed};
use super::strokes::Pen;
use super::{Level, percent};

/// The radii of the lightest and the heaviest node, in pixels.
const RADII: [f32; 2] = [9.0, 15.0];
/// The characters of an id that fit on a node. Tooltips and tables have all of it.
const LABEL_LENGTH: usize = 12;
/// Edges are drawn in this many thicknesses.
const THICKNESSES: usize = 4;

/// One drawing. Lengths are whole pixels.
#[derive(Default, Serialize)]
pub struct Figure {
    width: i32,
    height: i32,
    frames: Vec<Frame>,
    /// SVG path data of the edges between clusters.
    cut: String,
    /// SVG path data of the other edges, thinnest first.
    edges: [String; THICKNESSES],
    /// Edges that speak for the prediction, and against it; each by thickness likewise.
    signed: [[String; THICKNESSES]; 2],
    discs: Vec<Disc>,
}

#[derive(Serialize)]
struct Frame {
    corner: [i32; 2],
    size: [i32; 2],
    name: String,
}

#[derive(Serialize)]
struct Disc {
    centre: [i32; 2],
    radius: f32,
    fill: String,
    label: String,
    tooltip: String,
}

/// The input graph, or the coarse graph of a level.
pub struct Stage {
    /// What the page calls each node.
    pub names: Vec<String>,
    /// For each node, the nodes of the stage before that it pools.
    pub members: Vec<Vec<usize>>,
    /// For each node, how many input nodes it stands for.
    pub input_nodes: Vec<usize>,
    /// Ends and thickness.
    edges: Vec<(u32, u32, usize)>,
    directed: bool,
    drawing: Drawing,
}

/// A pale colour, far in hue from those of the next few clusters.
pub fn colour(cluster: usize) -> String {
    format!("hsl({},70%,{}%)", (210 + cluster * 137) % 360, [78, 87, 72][cluster % 3])
}

impl Stage {
    /// The user's graph.
    pub fn input(ids: &[String], edges: &[(u32, u32)], directed: bool) -> Self {
        let edges = edges.iter().map(|&(a, b)| (a, b, 0)).collect();
        Self { directed, ..Self::new(ids.to_vec(), Vec::new(), vec![1; ids.len()], edges) }
    }

    /// The coarse graph that level `number` makes of this stage.
    pub fn pooled(&self, level: &Level, number: usize) -> Self {
        let mut members = vec![Vec::new(); level.cluster_ids.len()];
        for (node, cluster) in level.cluster.iter().enumerate() {
            if let Some(cluster) = cluster {
                members[*cluster as usize].push(node);
            }
        }
        let covered = |nodes: &Vec<usize>| nodes.iter().map(|&node| self.input_nodes[node]).sum();
        let input_nodes = members.iter().map(covered).collect();
        let names = coarse_names(number, &level.cluster_ids);
        let heaviest = largest(level.edges.iter().map(|edge| edge.2));
        let varied = level.edges.iter().any(|edge| edge.2.abs() < heaviest);
        let steps = if varied { (THICKNESSES - 1) as f32 } else { 0.0 };
        let thickness = |weight: f32| (weight.abs() / heaviest * steps).round() as usize;
        let mut edges: Vec<_> =
            level.edges.iter().map(|&(a, b, weight)| (a, b, thickness(weight))).collect();
        let arcs = self.coarse_arcs(level);
        // Where clusters overlap, an edge may stand for no arc between their own members.
        let has_arc =
            |&(a, b, _): &(u32, u32, usize)| arcs.contains(&(a, b)) || arcs.contains(&(b, a));
        let directed = self.directed && edges.iter().all(has_arc);
        if directed {
            edges =
                edges.iter().flat_map(|&(a, b, thick)| [(a, b, thick), (b, a, thick)]).collect();
            edges.retain(|&(a, b, _)| arcs.contains(&(a, b)));
        }
        Self { directed, ..Self::new(names, members, input_nodes, edges) }
    }

    /// The clusters at the source and the target of each edge.
    fn coarse_arcs(&self, level: &Level) -> HashSet<(u32, u32)> {
        let cluster = |node: u32| level.cluster[node as usize];
        self.edges.iter().filter_map(|&(a, b, _)| cluster(a).zip(cluster(b))).collect()
    }

    fn new(
        names: Vec<String>,
        members: Vec<Vec<usize>>,
        input_nodes: Vec<usize>,
        edges: Vec<(u32, u32, usize)>,
    ) -> Self {
        let rooms: Vec<f32> = names.iter().map(|name| room(name)).collect();
        let drawing = layout::draw(&rooms, &joined(edges.iter().map(|&(a, b, _)| (a, b))));
        Self { drawing, names, members, input_nodes, edges, directed: false }
    }

    /// This graph, orange where it speaks for the prediction and blue where against.
    pub fn with_attributions(&self, reasons: &Reasons, full_names: &[String]) -> Figure {
        let Reasons { attributions, edge_attributions, .. } = reasons;
        let [most, most_of_edges] = [attributions, edge_attributions]
            .map(|all| largest(all.iter().map(|&value| value as f32)));
        let mut figure = self.figure(&self.drawing, |node| {
            let share = attributions[node] as f32 / most;
            let hue = if share < 0.0 { 210 } else { 24 };
            (
                share.abs(),
                format!("hsl({hue},95%,{:.0}%)", 99.0 - 42.0 * share.abs()),
                String::new(),
            )
        });
        for (disc, (name, &value)) in
            figure.discs.iter_mut().zip(full_names.iter().zip(attributions))
        {
            disc.tooltip = format!("{name}: {}", signed(value));
        }
        let mut pen = Pen::new(&self.drawing.centres, self.directed);
        for (&(a, b, _), &value) in self.edges.iter().zip(edge_attributions) {
            let path = match (value.abs() as f32 / most_of_edges * (THICKNESSES - 1) as f32).round()
                as usize
            {
                0 => &mut figure.edges[0],
                thickness => &mut figure.signed[usize::from(value < 0.0)][thickness],
            };
            pen.draw(path, a, b);
        }
        figure
    }

    /// This graph, with nodes of more attention larger and darker.
    pub fn with_attention(&self, attention: &[f32]) -> Figure {
        let most = largest(attention.iter().copied());
        self.plain(|node| {
            let share = attention[node].abs() / most;
            let fill = format!("hsl(270,60%,{:.0}%)", 98.0 - 42.0 * share);
            (share, fill, format!(": attention {}", percent(attention[node])))
        })
    }

    /// This coarse graph, each node in the colour of its cluster.
    pub fn as_clusters(&self) -> Figure {
        let most = largest(self.input_nodes.iter().map(|&count| count as f32));
        self.plain(|node| {
            let count = self.input_nodes[node];
            (count as f32 / most, colour(node), format!(": {count} of the input nodes"))
        })
    }

    /// This graph in the colours of its clusters, the edges between them faint.
    pub fn assigned(&self, level: &Level, coarse: &Self) -> Figure {
        let mut figure = self.figure(&self.drawing, membership(level, coarse));
        let mut pen = Pen::new(&self.drawing.centres, self.directed);
        for &(a, b, thickness) in &self.edges {
            let path = match shared_cluster(level, a, b) {
                Some(_) => &mut figure.edges[thickness],
                None => &mut figure.cut,
            };
            pen.draw(path, a, b);
        }
        figure
    }

    /// Each cluster's subgraph in a frame of its own.
    pub fn separated(&self, level: &Level, coarse: &Self) -> Figure {
        const MARGIN: f32 = 6.0;
        const CAPTION: f32 = 18.0;
        let mut local = vec![0; self.names.len()];
        for members in &coarse.members {
            members.iter().zip(0..).for_each(|(&node, at)| local[node] = at);
        }
        let mut inside = vec![Vec::new(); coarse.members.len()];
        for &(a, b, _) in &self.edges {
            if let Some(cluster) = shared_cluster(level, a, b) {
                inside[cluster].push((local[a as usize], local[b as usize]));
            }
        }
        let mut parts: Vec<(usize, Drawing)> = (coarse.members.iter().zip(&inside))
            .map(|(members, edges)| {
                let rooms: Vec<f32> = members.iter().map(|&node| room(&self.names[node])).collect();
                layout::draw(&rooms, &joined(edges.iter().copied()))
            })
            .enumerate()
            .collect();
        parts.sort_by(|(_, a), (_, b)| b.size[1].total_cmp(&a.size[1]));
        let frame = |[w, h]: Point| [w.max(36.0) + 2.0 * MARGIN, h + CAPTION + MARGIN];
        let sizes: Vec<Point> = parts.iter().map(|(_, part)| frame(part.size)).collect();
        let (corners, size) = layout::pack(&sizes);

        let mut whole = Drawing { centres: vec![[0.0; 2]; self.names.len()], size };
        let mut frames = Vec::new();
        for (((cluster, part), corner), size) in parts.iter().zip(corners).zip(sizes) {
            for (&node, [x, y]) in coarse.members[*cluster].iter().zip(&part.centres) {
                whole.centres[node] = [corner[0] + MARGIN + x, corner[1] + CAPTION + y];
            }
            let name = coarse.names[*cluster].clone();
            frames.push(Frame { corner: pixels(corner), size: pixels(size), name });
        }
        let mut figure = Figure { frames, ..self.figure(&whole, membership(level, coarse)) };
        let mut clusters = level.cluster.iter();
        figure.discs.retain(|_| clusters.next().is_some_and(Option::is_some));
        let mut pen = Pen::new(&whole.centres, self.directed);
        for &(a, b, thickness) in &self.edges {
            if shared_cluster(level, a, b).is_some() {
                pen.draw(&mut figure.edges[thickness], a, b);
            }
        }
        figure
    }

    fn plain(&self, look: impl Fn(usize) -> Look) -> Figure {
        let mut figure = self.figure(&self.drawing, look);
        let mut pen = Pen::new(&self.drawing.centres, self.directed);
        for &(a, b, thickness) in &self.edges {
            pen.draw(&mut figure.edges[thickness], a, b);
        }
        figure
    }

    /// The nodes alone.
    fn figure(&self, drawing: &Drawing, look: impl Fn(usize) -> Look) -> Figure {
        let discs = self.names.iter().enumerate().map(|(node, name)| {
            let (share, fill, note) = look(node);
            let radius = (2.0 * (RADII[0] + share * (RADII[1] - RADII[0]))).round() / 2.0;
            let centre = pixels(drawing.centres[node]);
            Disc { centre, radius, fill, label: label(name), tooltip: format!("{name}{note}") }
        });
        let [width, height] = pixels(drawing.size);
        Figure { width, height, discs: discs.collect(), ..Figure::default() }
    }
}

/// The pairs of different nodes that an edge joins, once each. Only those pull in a layout.
fn joined(edges: impl Iterator<Item = (u32, u32)>) -> Vec<(u32, u32)> {
    let mut pairs: Vec<_> =
        edges.filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
    pairs.dedup();
    pairs
}

/// `level:cluster`, and then `.part` where a cluster has become several nodes.
fn coarse_names(level: usize, cluster_ids: &[u32]) -> Vec<String> {
    let mut parts: HashMap<u32, [usize; 2]> = HashMap::new();
    cluster_ids.iter().for_each(|&id| parts.entry(id).or_default()[0] += 1);
    let name = |&id: &u32| {
        let [all, named] = parts.entry(id).or_default();
        *named += 1;
        if *all == 1 { format!("{level}:{id}") } else { format!("{level}:{id}.{named}") }
    };
    cluster_ids.iter().map(name).collect()
}

/// A node's size from 0 to 1, its fill, and what its tooltip says after its name.
type Look = (f32, String, String);

/// Nodes in the colours of their clusters, sized by weight.
fn membership<'a>(level: &'a Level, coarse: &'a Stage) -> impl Fn(usize) -> Look + 'a {
    let overall = largest(level.weight.iter().copied());
    let heaviest: Vec<f32> = (coarse.members.iter())
        .map(|members| match members.len() {
            1 => overall,
            _ => largest(members.iter().map(|&node| level.weight[node])),
        })
        .collect();
    move |node| match level.cluster[node] {
        None => (0.0, "#fff".into(), ": dropped".into()),
        Some(cluster) => {
            let (cluster, weight) = (cluster as usize, level.weight[node]);
            let note = format!(": weight {weight:.3} in {}", coarse.names[cluster]);
            (weight.abs() / heaviest[cluster], colour(cluster), note)
        }
    }
}

fn shared_cluster(level: &Level, a: u32, b: u32) -> Option<usize> {
    let cluster = level.cluster[a as usize]?;
    (level.cluster[b as usize]? == cluster).then_some(cluster as usize)
}

/// The largest magnitude, and never zero, so that it can divide.
fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.map(f32::abs).fold(f32::MIN_POSITIVE, f32::max)
}

/// A long name loses its middle, since ids tend to differ at their ends.
fn label(name: &str) -> String {
    let mut letters: Vec<char> = name.chars().collect();
    if letters.len() > LABEL_LENGTH {
        letters.splice(LABEL_LENGTH / 2 - 1..letters.len() - LABEL_LENGTH / 2, ['…']);
    }
    letters.into_iter().collect()
}

/// The radius that a node and its label need.
fn room(name: &str) -> f32 {
    (3.2 * name.chars().take(LABEL_LENGTH).count() as f32).max(RADII[1])
}

fn pixels(point: Point) -> [i32; 2] {
    point.map(|coordinate| coordinate.round() as i32)
}
