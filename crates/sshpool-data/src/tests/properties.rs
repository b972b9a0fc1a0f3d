//! Seeded random data sets and seeded damage.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

use super::*;

const PLAIN: [&str; 7] = ["0", "-3", "1000000", "C", "é", "9007199254740993", ""];
const AWKWARD: [&str; 6] = ["a b", "a,b", "\"", "=1+1", "two\nlines", ""];

fn random_dataset(rng: &mut ChaCha8Rng, words: &[&str], extras: bool) -> Dataset {
    let widths: [usize; 4] = std::array::from_fn(|_| rng.random_range(0..3));
    let word = |rng: &mut ChaCha8Rng| words.choose(rng).unwrap().to_string();
    let number =
        |rng: &mut ChaCha8Rng| rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-20..20));
    fn rows<T>(
        rng: &mut ChaCha8Rng,
        count: usize,
        width: usize,
        cell: impl Fn(&mut ChaCha8Rng) -> T,
    ) -> Vec<Vec<T>> {
        (0..count).map(|_| (0..width).map(|_| cell(rng)).collect()).collect()
    }
    built((0..rng.random_range(1..8)).map(|_| {
        let nodes = rng.random_range(0..7);
        let count = rng.random_range(0..=2 * nodes);
        let edges = rows(rng, count, 2, |rng| rng.random_range(0..nodes as u32));
        NewGraph {
            id: extras.then(|| word(rng) + "x"),
            label: Some(word(rng)),
            split: extras.then(|| *[Part::Train, Part::Valid, Part::Test].choose(rng).unwrap()),
            group: extras.then(|| word(rng)),
            nodes,
            edges: edges.iter().map(|ends| (ends[0], ends[1])).collect(),
            node_labels: rows(rng, nodes, widths[0], word),
            node_attributes: rows(rng, nodes, widths[1], number),
            edge_labels: rows(rng, count, widths[2], word),
            edge_attributes: rows(rng, count, widths[3], number),
        }
    }))
}

#[test]
fn json_lines_round_trips() {
    for seed in 0..200 {
        let dataset = random_dataset(
            &mut ChaCha8Rng::seed_from_u64(seed),
            &[&PLAIN[..], &AWKWARD].concat(),
            true,
        );
        let mut text = Vec::new();
        assert_eq!(write_jsonl(&dataset, &mut text).unwrap(), [""; 0]);
        let back = open(&[("g.jsonl", text)]);
        assert_eq!(
            (back.fingerprint(), ids(&back)),
            (dataset.fingerprint(), ids(&dataset)),
            "seed {seed}"
        );
    }
}

#[test]
fn tu_round_trips_over_earlier_exports() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("SET");
    for seed in 0..100 {
        let dataset = random_dataset(&mut ChaCha8Rng::seed_from_u64(seed), &PLAIN, false);
        write_tu(&dataset, &path).unwrap();
        let back = Dataset::open(&path, &DataConfig::default()).unwrap();
        assert_eq!(back.fingerprint(), dataset.fingerprint(), "seed {seed}");
    }
}

#[test]
fn tu_says_what_it_cannot_hold() {
    let dataset = open(&[
        ("edges.csv", "graph,source,target,bond\ng,a,b,very strong\nh,a,b,weak"),
        ("graphs.csv", "graph,label,split,group\ng,yes,train,1\nh,no,test,2"),
    ]);
    let folder = tempfile::tempdir().unwrap();
    let lost = write_tu(&dataset, &folder.path().join("SET")).unwrap();
    for part in [
        "graphs' ids",
        "nodes' ids",
        "split",
        "groups",
        "names of the columns `bond`",
        "stand for `very strong`, `weak`",
    ] {
        assert_says(&lost, part);
    }
    let back = Dataset::open(folder.path(), &DataConfig::default()).unwrap();
    assert_eq!(columns(&back, Side::Edge), ["edge_labels.0 categorical: 0|1"]);
    assert_eq!(back.classes(), ["no", "yes"]);
}

fn damage(rng: &mut ChaCha8Rng, bytes: &mut Vec<u8>) {
    let inserts = [
        "0",
        "-1",
        "4294967296",
        "1e999",
        "NaN",
        "null",
        "\n",
        "\r",
        ",",
        "\"",
        "[",
        "]",
        "{",
        "<",
        "&",
        "é",
        "\0",
    ];
    let start = rng.random_range(0..=bytes.len());
    let end = bytes.len().min(start + rng.random_range(0..12));
    match rng.random_range(0..5) {
        0 => bytes.truncate(start),
        1 => drop(bytes.drain(start..end)),
        2 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
        3 => drop(bytes.splice(start..end.min(start + 1), [rng.random::<u8>()])),
        _ => drop(bytes.splice(start..end.min(start + 1), inserts.choose(rng).unwrap().bytes())),
    }
}

#[test]
fn damaged_examples_are_read_or_refused_but_never_panic() {
    let structure = vec![Structural::NeighbourDegrees, Structural::Clustering];
    let config =
        FeatureConfig { attributes: true, edges: true, structure, ..FeatureConfig::default() };
    let mut inputs = EXAMPLES.map(example_files).to_vec();
    inputs.push(vec![("tu.zip".into(), zipped(&inputs[0]))]);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for files in inputs {
        let folder = folder(&files);
        let path = folder.path().join(files[0].0.split('/').next().unwrap());
        let mut refused = 0;
        for (name, clean) in files.iter().cycle().take(400) {
            let mut bytes = clean.clone();
            (0..rng.random_range(1..4)).for_each(|_| damage(&mut rng, &mut bytes));
            fs::write(folder.path().join(name), bytes).unwrap();
            match Dataset::open(&path, &DataConfig::default()) {
                Ok(dataset) => {
                    assert!(Audit::new(&dataset, None).to_string().contains("Graphs"));
                    write_jsonl(&dataset, std::io::sink()).unwrap();
                    if let Ok(encoder) = FeatureEncoder::fit(&dataset, &dataset.usable(), &config) {
                        let graphs = encoder.encode(&dataset).unwrap().graphs;
                        assert!(
                            graphs
                                .iter()
                                .flat_map(|graph| &graph.nodes.values)
                                .all(|x| x.is_finite())
                        );
                    }
                }
                Err(error) => {
                    assert!(error.to_string().starts_with(&path.display().to_string()), "{error}");
                    refused += 1;
                }
            }
            fs::write(folder.path().join(name), clean).unwrap();
        }
        assert!((1..400).contains(&refused), "{path:?}: {refused}");
    }
}
