//! What `explain` reports about one graph, and the page that shows it.

mod figure;
pub mod reasons;
mod strokes;

use anyhow::{Result, ensure};
use minijinja::{Environment, UndefinedBehavior, context};
use serde::Serialize;
use sshpool_data::{TaskKind, figure};

use figure::{Figure, Stage};
use reasons::Reasons;

/// The most nodes that a page draws at one level.
const MAX_NODES: usize = 50_000;
/// The most edges that a page draws at one level.
const MAX_EDGES: usize = 1_000_000;

/// A model's prediction for one graph, its reasons, and the hierarchy that it built on the way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    /// The graph's id.
    pub graph: String,
    /// Its SMILES, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smiles: Option<String>,
    /// Whether its nodes are atoms.
    #[serde(skip)]
    pub is_molecule: bool,
    /// The model's name.
    pub model: String,
    /// The graph's own class, where the data gives one.
    pub label: Option<String>,
    /// What the model predicts.
    pub task: TaskKind,
    /// The predicted class, if the task has classes.
    pub prediction: Option<String>,
    /// Or else the prediction of each target.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetPrediction>,
    /// The model's classes.
    pub classes: Vec<String>,
    /// The probability of each class.
    pub probabilities: Vec<f32>,
    /// The user's id of each node.
    pub node_ids: Vec<String>,
    /// Each node's first label, such as an atom's element; or none.
    pub node_labels: Vec<String>,
    /// Each edge that the model sees, as positions in `node_ids`.
    pub edges: Vec<(u32, u32)>,
    /// Whether each leads from its first node to its second.
    pub directed: bool,
    /// What speaks for the prediction.
    #[serde(flatten)]
    pub reasons: Reasons,
    /// Each node's share of the attention, for a model that has any; sums to 1.
    pub attention: Option<Vec<f32>>,
    /// The pooling levels, finest first.
    pub levels: Vec<Level>,
}

/// One numeric target of the graph.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TargetPrediction {
    pub name: String,
    /// A value, or the probability of a 1.
    pub prediction: f32,
    /// What the data gives.
    pub measured: Option<f64>,
}

/// One pooling step, from the nodes of the level before to coarse nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Level {
    /// For each node of the level before, its coarse node; `None` if it is dropped, as in top-k.
    pub cluster: Vec<Option<u32>>,
    /// For each node of the level before, its weight in its coarse node.
    pub weight: Vec<f32>,
    /// For each coarse node, the model's number for its cluster, which its other parts share.
    pub cluster_ids: Vec<u32>,
    /// The coarse graph with its weights: each pair once, without loops.
    pub edges: Vec<(u32, u32, f32)>,
}

/// Draws one self-contained HTML page, without scripts. Equal explanations give equal pages.
///
/// # Errors
/// If the parts of the explanation do not fit together, a number is not finite, or a level has
/// more than 50,000 nodes or 1,000,000 edges.
pub fn render(explanation: &Explanation) -> Result<String> {
    check(explanation)?;
    let [names, full_names] = names_of(explanation);
    let mut stage = Stage::input(&names, &explanation.edges, explanation.directed);
    let attributed = stage.with_attributions(&explanation.reasons, &full_names);
    let input = explanation.attention.as_deref().map(|attention| stage.with_attention(attention));
    let mut levels = Vec::new();
    for (level, number) in explanation.levels.iter().zip(1..) {
        let coarse = stage.pooled(level, number);
        levels.push(LevelView::new(&stage, level, &coarse));
        stage = coarse;
    }
    let classes: Vec<_> = (explanation.classes.iter().zip(&explanation.probabilities))
        .map(|(name, p)| context! { name, percent => format!("{:.1}", 100.0 * p) })
        .collect();
    let target = |TargetPrediction { name, prediction, measured }: &TargetPrediction| {
        let measured = measured.map_or("-".into(), |value| value.to_string());
        context! { name, measured, prediction => figure((*prediction).into()) }
    };
    let attention = explanation.attention.as_ref().map(|attention| {
        ranked(0..attention.len(), attention)
            .map(|node| (&names[node], percent(attention[node])))
            .collect::<Vec<_>>()
    });

    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    // The `.html` in the name is what turns escaping on.
    templates.add_template("page.html", include_str!("page.html"))?;
    Ok(templates.get_template("page.html")?.render(context! {
        graph => explanation.graph,
        model => explanation.model,
        label => explanation.label,
        task => explanation.task,
        prediction => explanation.prediction,
        targets => Vec::from_iter(explanation.targets.iter().map(target)),
        nodes => explanation.node_ids.len(),
        edges => explanation.edges.len(),
        smiles => explanation.smiles,
        reasons => explanation.reasons.view(&full_names, &explanation.edges),
        classes, attention, attributed, input, levels,
    })?)
}

/// What a figure calls each node, and what a list does. An atom is `N7`, and another node `7 (red)`.
fn names_of(explanation: &Explanation) -> [Vec<String>; 2] {
    let names = |(at, id): (usize, &String)| match explanation.node_labels.get(at) {
        Some(element) if explanation.is_molecule => {
            (format!("{element}{id}"), format!("{element}{id}"))
        }
        Some(label) if !label.is_empty() => (id.clone(), format!("{id} ({label})")),
        _ => (id.clone(), id.clone()),
    };
    let (short, full) = explanation.node_ids.iter().enumerate().map(names).unzip();
    [short, full]
}

/// The figures and the table of one level.
#[derive(Serialize)]
struct LevelView {
    nodes: usize,
    assigned: Figure,
    /// Absent where no cluster has two nodes.
    separated: Option<Figure>,
    coarse: Figure,
    clusters: Vec<ClusterRow>,
    dropped: Vec<String>,
}

#[derive(Serialize)]
struct ClusterRow {
    name: String,
    colour: String,
    input_nodes: usize,
    /// Names and weights, heaviest first.
    members: Vec<(String, String)>,
}

impl LevelView {
    fn new(fine: &Stage, level: &Level, coarse: &Stage) -> Self {
        let member = |node: usize| (fine.names[node].clone(), format!("{:.3}", level.weight[node]));
        let clusters = coarse.members.iter().enumerate().map(|(cluster, members)| ClusterRow {
            name: coarse.names[cluster].clone(),
            colour: figure::colour(cluster),
            input_nodes: coarse.input_nodes[cluster],
            members: ranked(members.iter().copied(), &level.weight).map(member).collect(),
        });
        let dropped = fine.names.iter().zip(&level.cluster).filter(|(_, to)| to.is_none());
        let shares = coarse.members.iter().any(|members| members.len() > 1);
        Self {
            nodes: fine.names.len(),
            assigned: fine.assigned(level, coarse),
            separated: shares.then(|| fine.separated(level, coarse)),
            coarse: coarse.as_clusters(),
            clusters: clusters.collect(),
            dropped: dropped.map(|(name, _)| name.clone()).collect(),
        }
    }
}

/// `nodes` by descending value.
fn ranked(nodes: impl Iterator<Item = usize>, values: &[f32]) -> impl Iterator<Item = usize> {
    let mut nodes: Vec<usize> = nodes.collect();
    nodes.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    nodes.into_iter()
}

fn percent(share: f32) -> String {
    format!("{:.2}%", 100.0 * share)
}

fn check(explanation: &Explanation) -> Result<()> {
    let numbers = |values: &[f32], count: usize, what: &str| {
        ensure!(values.len() == count, "{what}: {} values where {count} are due", values.len());
        ensure!(values.iter().all(|value| value.is_finite()), "{what}: a value is not finite");
        Ok(())
    };
    let graph = |nodes: usize, ends: Vec<u32>| {
        ensure!(
            nodes <= MAX_NODES && ends.len() <= MAX_EDGES,
            "{nodes} nodes and {} edges are too many to draw (at most {MAX_NODES} and \
             {MAX_EDGES}); --json gives the same data",
            ends.len()
        );
        ensure!(ends.iter().all(|&end| (end as usize) < nodes), "an edge ends at no node");
        Ok(())
    };
    let mut nodes = explanation.node_ids.len();
    graph(nodes, explanation.edges.iter().map(|&(a, b)| a.max(b)).collect())?;
    numbers(&explanation.probabilities, explanation.classes.len(), "class probabilities")?;
    let Reasons { attributions, edge_attributions, .. } = &explanation.reasons;
    for (values, count) in [(attributions, nodes), (edge_attributions, explanation.edges.len())] {
        numbers(&Vec::from_iter(values.iter().map(|&value| value as f32)), count, "attributions")?;
    }
    if let Some(attention) = &explanation.attention {
        numbers(attention, nodes, "attention")?;
    }
    for level in &explanation.levels {
        numbers(&level.weight, nodes, "node weights")?;
        ensure!(level.cluster.len() == nodes, "a level does not assign each of {nodes} nodes");
        nodes = level.cluster_ids.len();
        let known = |&cluster: &u32| (cluster as usize) < nodes;
        ensure!(level.cluster.iter().flatten().all(known), "a node joins an unknown cluster");
        graph(nodes, level.edges.iter().map(|&(a, b, _)| a.max(b)).collect())?;
        ensure!(level.edges.iter().all(|edge| edge.2.is_finite()), "an edge weight is not finite");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The path a-b-c-d, pooled to {a, b} and {c, d}, of which the first is kept.
    fn path() -> Explanation {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Explanation {
            graph: "g7".into(),
            smiles: None,
            is_molecule: false,
            node_labels: names(&["N", "C", "C", "O"]),
            reasons: Reasons {
                explained: "active".into(),
                attributions: vec![2.0, 0.0, 0.5, -1.0],
                edge_attributions: vec![1.0, 0.0, -0.25],
                ..Reasons::default()
            },
            model: "sshpool".into(),
            label: Some("inactive".into()),
            task: TaskKind::Multiclass,
            prediction: Some("active".into()),
            targets: Vec::new(),
            classes: names(&["active", "inactive"]),
            probabilities: vec![0.75, 0.25],
            node_ids: names(&["a", "b", "c", "d"]),
            edges: vec![(0, 1), (1, 2), (2, 3)],
            directed: false,
            attention: Some(vec![0.1, 0.2, 0.3, 0.4]),
            levels: vec![
                Level {
                    cluster: vec![Some(0), Some(0), Some(1), Some(1)],
                    weight: vec![0.25, 0.75, 0.5, 0.5],
                    cluster_ids: vec![5, 9],
                    edges: vec![(0, 1, 1.0)],
                },
                Level {
                    cluster: vec![Some(0), None],
                    weight: vec![-0.5, 0.0],
                    cluster_ids: vec![0],
                    edges: vec![],
                },
            ],
        }
    }

    #[test]
    fn the_page_shows_every_level_under_the_users_ids() {
        let page = render(&path()).unwrap();
        assert_eq!(page, render(&path()).unwrap());
        // The reasons; the attention; three figures of level 1; two of level 2, which has no subgraph to show.
        assert_eq!(page.matches("<svg").count(), 7);
        assert_eq!(page.matches("<circle").count(), 4 + 4 + (4 + 4 + 2) + (2 + 1));
        for text in ["75.0%", "d: attention 40.00%", "b: weight 0.750 in 1:5", "1:9: dropped"] {
            assert!(page.contains(text), "{text}");
        }
        assert!(!page.contains("http") && !page.contains("<script"));
    }

    #[test]
    fn nodes_and_atoms_are_named_and_coloured_by_their_signs() {
        let page = render(&path()).unwrap();
        assert!(page.contains(r#"a (N): +2.000</title><circle r="15.0" fill="hsl(24,"#), "{page}");
        assert!(page.contains(r#"d (O): -1.000</title><circle r="12.0" fill="hsl(210,"#));
        assert!(render(&Explanation { is_molecule: true, ..path() }).unwrap().contains("Na – Cb"));
    }

    #[test]
    fn directions_loops_and_parallel_edges_are_drawn() {
        let curves = |edges: &[(u32, u32)], directed| {
            let reasons = Reasons { edge_attributions: vec![0.0; edges.len()], ..path().reasons };
            let page = render(&Explanation {
                edges: edges.into(),
                directed,
                levels: vec![],
                reasons,
                ..path()
            })
            .unwrap();
            let (_, path) = page.split_once("<path stroke-width=\"1\" d=\"").unwrap();
            let path = path.split('"').next().unwrap();
            ['L', 'Q', 'C'].map(|command| path.matches(command).count())
        };
        assert_eq!(curves(&[(0, 1)], false), [1, 0, 0]);
        assert_eq!(curves(&[(0, 1)], true), [3, 0, 0]);
        assert_eq!(curves(&[(0, 1), (0, 1), (2, 2)], false), [1, 1, 1]);
    }

    #[test]
    fn the_parts_of_one_cluster_have_names_of_their_own() {
        let mut explanation = path();
        explanation.levels[0].cluster_ids = vec![5, 5];
        let page = render(&explanation).unwrap();
        assert!(page.contains("b: weight 0.750 in 1:5.1") && page.contains("1:5.2: dropped"));
    }

    #[test]
    fn users_text_stays_text() {
        let text = || "<i>\"'&{{ 1 }}".to_owned();
        let page = render(&Explanation {
            graph: text(),
            model: text(),
            label: Some(text()),
            prediction: Some(text()),
            classes: vec![text(); 2],
            node_ids: vec![text(); 4],
            node_labels: vec![text(); 4],
            smiles: Some(text()),
            reasons: Reasons { explained: text(), ..path().reasons },
            ..path()
        });
        let page = page.unwrap();
        assert!(page.contains("&lt;i&gt;&quot;&#x27;&amp;{{ 1 }}") && !page.contains("<i>"));
    }

    #[test]
    fn bare_graphs_are_drawn() {
        for nodes in 0..3 {
            let level = Level {
                cluster: vec![None; nodes],
                weight: vec![0.0; nodes],
                cluster_ids: vec![0],
                edges: vec![],
            };
            let (node_ids, levels) = (vec!["n".into(); nodes], vec![level]);
            let reasons = Reasons { attributions: vec![0.0; nodes], ..Reasons::default() };
            let bare =
                Explanation { node_ids, reasons, edges: vec![], attention: None, levels, ..path() };
            let page = render(&bare).unwrap();
            assert_eq!(page.matches("<circle").count(), 2 * nodes + 1);
            assert!(!page.contains("NaN") && !page.contains("\"inf"));
        }
    }

    #[test]
    fn what_cannot_be_drawn_is_an_error() {
        let check = |damage: fn(&mut Explanation), cause: &str| {
            let mut explanation = path();
            damage(&mut explanation);
            let message = render(&explanation).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        };
        check(|e| e.edges.push((0, 4)), "ends at no node");
        check(|e| e.probabilities[0] = f32::NAN, "not finite");
        check(|e| e.attention = Some(vec![1.0]), "1 values where 4");
        check(|e| e.levels[1].cluster[0] = Some(1), "unknown cluster");
        check(|e| e.node_ids.resize(MAX_NODES + 1, String::new()), "--json");
    }
}
