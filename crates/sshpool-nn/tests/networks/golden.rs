//! The paper's model against the PyTorch reference, on every backend.

use serde_json::Value;
use sshpool_nn::{
    DataShape, Init, METHODS, Method, ModelConfig, Pass, replace_weights, weights_of,
};
use sshpool_ops::testing::{assert_close, devices};
use sshpool_ops::values;

use crate::support::*;

#[test]
fn clusters_logits_loss_and_every_gradient_match() {
    let golden: Value = serde_json::from_str(include_str!("../fixtures/golden.json")).unwrap();
    let graphs = golden["graphs"].as_array().unwrap();
    let graph = |g: &Value| {
        encoded(g["features"].as_array().unwrap().len(), &edge_list(g), numbers(&g["features"]))
    };
    let inputs: Vec<_> = graphs.iter().map(graph).collect();
    let mut config = ModelConfig::default();
    (config.width, config.clusters) = (5, vec![6, 4, 3]);

    for ((backend, device), case) in devices()
        .iter()
        .flat_map(|d| golden["cases"].as_array().unwrap().iter().map(move |c| (d, c)))
    {
        let attends = case["attention"] == true;
        let method =
            Method::find(METHODS, if attends { "sshpool" } else { "sshpool-non" }).unwrap();
        let init = &mut Init::new(0, &device.clone().autodiff());
        let network = method.build(&config, &DataShape::new([3, 0], 3, vec![]), init).unwrap();
        let weights = golden["weights"].as_object().unwrap().iter();
        let weights = weights.filter(|(name, _)| attends || !name.starts_with("attention"));
        let network =
            replace_weights(network, weights.map(|(name, w)| (name.clone(), shaped(w))).collect())
                .unwrap();
        let check = |what: &str, actual: &[f32], expected: &Value| {
            assert_close(
                &format!("{backend} {} {what}", method.name()),
                actual,
                &numbers(expected),
                1e-4,
            );
        };

        let (batch, mut tracing) = (batch(&network, &inputs, device), Pass::tracing());
        network.forward(&batch, &mut tracing);
        let levels = tracing.trace().unwrap().levels.iter();
        let clusters = levels.flat_map(|level| {
            level.coarse_of.iter().map(|c| level.cluster_ids[c.unwrap() as usize] as f32)
        });
        check("clusters", &clusters.collect::<Vec<_>>(), &case["clusters"]);

        let logits = network.forward(&batch, &mut Pass::evaluation()).logits;
        let loss = loss(&logits, |graph| graphs[graph]["label"].as_u64().unwrap() as usize);
        check("logits", &values(&logits), &case["logits"]);
        check("loss", &values(&loss), &case["loss"]);
        for (name, (_, gradient)) in weights_of(&network, Some(&loss.backward())) {
            check(&name, &gradient, &case["gradients"][&name]);
        }
    }
}
