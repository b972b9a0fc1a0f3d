//! Names: generated sets, look-up, and download from a server on loopback.

use super::*;

fn offline(data_dir: Option<&Path>) -> Catalog {
    Catalog { data_dir: data_dir.map(Path::to_owned), offline: true, ..Catalog::default() }
}

/// Loads a generated set, and checks that neither size nor any label's count tells its classes apart.
fn generated(name: &str, graphs: usize, sizes: std::ops::RangeInclusive<usize>) -> Dataset {
    let load = || offline(None).load(name, &DataConfig::default()).unwrap();
    let dataset = load();
    assert_eq!((dataset.usable().len(), dataset.fingerprint()), (graphs, load().fingerprint()));
    let counts = |graph: &Graph| {
        let values = |side| {
            dataset.columns(side).iter().flat_map(move |c| graph.rows(side).map(|row| c.text(row)))
        };
        let mut values: Vec<_> = Side::BOTH.into_iter().flat_map(values).collect();
        values.sort();
        (graph.adjacency().edge_count(), values)
    };
    for pair in dataset.graphs().chunks(2) {
        assert!(sizes.contains(&pair[0].node_count()) && pair[0].label() != pair[1].label());
        assert_eq!(counts(&pair[0]), counts(&pair[1]));
    }
    dataset
}

fn node_label(dataset: &Dataset, graph: &Graph, node: u32) -> String {
    dataset.columns(Side::Node)[0].text(graph.rows(Side::Node).start + node as usize).into()
}

#[test]
fn the_built_in_class_is_whether_neighbours_are_alike() {
    let dataset = generated(BUILT_IN, 400, 20..=40);
    for graph in dataset.graphs() {
        let label = |node| node_label(&dataset, graph, node);
        let alike = graph.adjacency().edges().filter(|&(a, b)| label(a) == label(b)).count();
        assert_eq!(2 * alike > graph.adjacency().edge_count(), graph.label() == Some("alike"));
    }
}

#[test]
fn the_bonds_class_is_where_the_double_bonds_lie() {
    let dataset = generated("builtin-bonds", 400, 20..=40);
    for graph in dataset.graphs() {
        let edges = graph.adjacency().edges().zip(graph.rows(Side::Edge));
        for ((a, b), _) in
            edges.filter(|(_, row)| dataset.columns(Side::Edge)[0].text(*row) == "double")
        {
            let at_oxygen = [a, b].iter().any(|&node| node_label(&dataset, graph, node) == "O");
            assert_eq!(at_oxygen, graph.label() == Some("carbonyl"));
        }
    }
}

/// Each node's label, and the hops between all nodes on paths that avoid the label `shut`.
fn distances(dataset: &Dataset, graph: &Graph, shut: &str) -> (Vec<String>, Vec<Vec<usize>>) {
    let (nodes, has_labels) = (graph.node_count(), !dataset.columns(Side::Node).is_empty());
    let label =
        |node| if has_labels { node_label(dataset, graph, node as u32) } else { "plain".into() };
    let labels = Vec::from_iter((0..nodes).map(label));
    let mut hops = vec![vec![nodes; nodes]; nodes];
    (0..nodes).for_each(|node| hops[node][node] = 0);
    for (a, b) in graph.adjacency().edges().map(|(a, b)| (a as usize, b as usize)) {
        if labels[a] != shut && labels[b] != shut {
            (hops[a][b], hops[b][a]) = (1, 1);
        }
    }
    for via in 0..nodes {
        let onward = hops[via].clone();
        for row in &mut hops {
            let there = row[via];
            row.iter_mut()
                .zip(&onward)
                .for_each(|(direct, rest)| *direct = (*direct).min(there + rest));
        }
    }
    (labels, hops)
}

#[test]
fn the_targets_of_the_maps_are_what_their_names_say() {
    // `answer` gets the most hops between the nodes with this label, if they are all joined.
    let check = |name: &str, label: &str, shut: &str, answer: fn(Option<usize>) -> String| {
        let dataset = offline(None).load(name, &DataConfig::default()).unwrap();
        assert_eq!((dataset.usable().len(), dataset.warnings()), (1500, &[][..]));
        let mut answers = Vec::new();
        for graph in &dataset.graphs()[..10] {
            let (labels, hops) = distances(&dataset, graph, shut);
            let those = || (0..labels.len()).filter(|&node| labels[node] == label);
            let most = those().flat_map(|a| Vec::from_iter(those().map(|b| hops[a][b]))).max();
            let target = graph.label().map_or_else(|| graph.targets()[0].to_string(), String::from);
            assert_eq!(target, answer(most.filter(|&most| most < labels.len())), "{name}");
            answers.push(target);
        }
        assert!(answers.iter().any(|answer| *answer != answers[0]));
    };
    check("builtin-islands", "painted", "plain", |hops| {
        hops.map_or("separate", |_| "touching").into()
    });
    check("builtin-linked", "marked", "shut", |hops| hops.map_or("cut", |_| "linked").into());
    check("builtin-apart", "marked", "", |hops| {
        if hops > Some(10) { "far" } else { "near" }.into()
    });
    check("builtin-diameter", "plain", "", |hops| hops.unwrap().to_string());
}

#[test]
fn no_node_of_a_far_graph_is_within_three_hops_of_both_marks() {
    let dataset = generated("builtin-far", 600, 60..=120);
    for graph in dataset.graphs() {
        let marked = |mark| {
            (0..graph.node_count() as u32)
                .filter(|&n| node_label(&dataset, graph, n) == mark)
                .collect()
        };
        let mut reached: std::collections::BTreeSet<u32> = marked("red");
        for _ in 0..6 {
            reached.extend(
                reached.clone().iter().flat_map(|&n| graph.adjacency().neighbours(n as usize)),
            );
        }
        assert!(reached.len() > 3 && reached.is_disjoint(&marked("blue")));
    }
}

#[test]
fn names_and_aliases_are_found_in_the_data_folder() {
    let mut files = example_files("tu");
    files.push(("DD.zip".into(), zipped(&files)));
    let folder = folder(&files);
    let catalog = offline(Some(folder.path()));
    for name in ["DD", "dd", "D&D"] {
        let dataset = catalog.load(name, &DataConfig::default()).unwrap();
        assert_eq!((dataset.name(), dataset.graphs().len()), ("DD", 6));
        assert_says(dataset.warnings(), "not the published DD");
    }
    assert!(matches!(catalog.locate("TU"), Ok(Source::Path(path)) if path.is_dir()));
    let find = |name| catalog.find(name, None);
    assert_fails(
        find("imdb-b"),
        &["/IMDB-BINARY.zip", "--offline", &folder.path().display().to_string()],
    );
    assert_fails(find("PROTIENS"), &["known name", "PROTEINS"]);
    assert_fails(find("data/typo.jsonl"), &["data/typo.jsonl: no such file"]);
}

#[cfg(feature = "download")]
#[test]
fn only_a_complete_download_is_cached() {
    use std::io::{BufRead, BufReader};

    let zip = zipped(&example_files("tu"));
    let reply = |status: &str, length: usize, body: &[u8]| {
        [
            format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n")
                .as_bytes(),
            body,
        ]
        .concat()
    };
    let replies = [
        reply("200 OK", zip.len(), &zip[..zip.len() / 2]),
        reply("200 OK", 6, b"<html>"),
        reply("404 Not Found", 0, b""),
        reply("200 OK", zip.len(), &zip),
    ];
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let base = format!("http://{}/sets", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        replies.map(|reply| {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(std::io::Result::unwrap);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            stream.write_all(&reply).unwrap();
            request[0].clone()
        })
    });
    let cache = tempfile::tempdir().unwrap();
    let catalog = Catalog { base_url: Some(format!("{base}/")), ..Catalog::default() };
    let find = || catalog.find("Own_set", Some(cache.path()));
    let target = cache.path().join("Own_set.zip");
    for cause in ["the download", "not a complete zip", "404"] {
        assert_fails(
            find(),
            &[&format!("{base}/Own_set.zip"), &target.display().to_string(), cause],
        );
        assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
    }
    assert_eq!(fs::read(find().unwrap()).unwrap(), zip);
    assert_eq!(server.join().unwrap(), ["GET /sets/Own_set.zip HTTP/1.1"; 4]);
    assert_eq!(offline(None).find("Own_set", Some(cache.path())).unwrap(), target);
}

#[cfg(feature = "download")]
#[test]
fn a_download_that_stalls_is_given_up() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/Own_set.zip", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let _ = std::io::Read::read(&mut stream, &mut [0; 1024]);
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nPK").unwrap();
        // Silent until the client hangs up.
        let _ = std::io::copy(&mut stream, &mut std::io::sink());
    });
    let (cache, patience) = (tempfile::tempdir().unwrap(), std::time::Duration::from_millis(600));
    let fetched = download::fetch(&url, &cache.path().join("Own_set.zip"), patience, None);
    let message = fetched.unwrap_err();
    assert!(message.contains("timeout"), "{message}");
    assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
    server.join().unwrap();
}
