//! The figures that the SSHPool paper prints (arXiv 2403.16133).

pub const DATASETS: [&str; 5] = ["DD", "PROTEINS", "ENZYMES", "IMDB-BINARY", "IMDB-MULTI"];

/// Table I: graphs, classes, mean nodes, most nodes and node labels.
pub const SIZES: [[f64; 5]; 5] = [
    [1178.0, 2.0, 284.3, 5748.0, 82.0],
    [1113.0, 2.0, 39.06, 620.0, 61.0],
    [600.0, 6.0, 32.63, 126.0, 3.0],
    [1000.0, 2.0, 19.77, 136.0, 0.0],
    [1500.0, 3.0, 13.0, 89.0, 0.0],
];

/// Table II: accuracy in % on each data set, then the average rank.
pub const ACCURACIES: [(&str, [f64; 6]); 10] = [
    ("wlsk", [74.38, 71.70, 25.23, 64.48, 43.38, 9.8]),
    ("dgcnn", [75.34, 73.21, 44.30, 67.45, 46.33, 8.6]),
    ("sugar", [78.62, 76.81, 41.56, 71.43, 48.12, 5.6]),
    ("diffpool", [77.24, 74.86, 46.67, 70.12, 47.20, 7.0]),
    ("asapool", [75.75, 75.53, 49.80, 71.25, 48.67, 5.2]),
    ("abdpool", [74.13, 73.24, 45.24, 70.58, 50.63, 6.6]),
    ("sepool", [77.43, 75.32, 53.05, 70.34, 50.31, 4.4]),
    ("adamgnn", [80.12, 77.04, 50.72, 72.85, 49.35, 2.8]),
    ("sshpool-non", [79.31, 77.18, 47.39, 71.80, 48.13, 3.8]),
    ("sshpool", [81.80, 79.38, 51.31, 73.02, 51.14, 1.2]),
];
