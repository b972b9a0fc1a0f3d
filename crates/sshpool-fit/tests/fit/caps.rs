//! A batch that is past a cap goes through the model in parts.

use sshpool_fit::burn::optim::SgdConfig;

use crate::support::{probabilities, quick, toy};

#[test]
fn the_parts_of_a_batch_add_up_to_its_step() {
    let graphs = toy(0..60);
    // Without dropout or batch normalisation, no graph's gradient depends on another's.
    let fit = quick("sepool").set("model.dropout", 0).epochs(1);
    // Adam would hide a gradient of the wrong size.
    let fit = fit.optimiser(|| SgdConfig::new().init()).schedule(|_| 0.01);
    let with = |key: &str, cap: usize| {
        let fitted = fit.clone().set(key, cap).run(&graphs).unwrap();
        probabilities(&fitted.model, &graphs).concat()
    };
    let whole = with("train.batch_nodes", 0);
    assert_eq!(with("train.batch_nodes", 80), whole);
    for in_parts in [with("train.batch_nodes", 25), with("train.batch_edges", 1)] {
        assert_ne!(in_parts, whole, "they are rounded differently");
        assert!(in_parts.iter().zip(&whole).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}
