//! A method gets the settings of its own type, and says which those are.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sshpool_nn::settings::GinSettings;
use sshpool_nn::*;

use crate::support::cpu;

#[derive(Serialize, Deserialize)]
struct Doubled {
    width: usize,
    factor: usize,
}

impl Default for Doubled {
    fn default() -> Self {
        Self { width: 1, factor: 2 }
    }
}

impl Architecture for Doubled {
    fn build(&self, shape: &DataShape, init: &mut Init) -> AnyNetwork {
        let mut gin = GinSettings::default();
        gin.width = self.width * self.factor;
        gin.build(shape, init)
    }
}

const DOUBLED: Method = Method::of::<Doubled>("doubled");

fn width(config: serde_json::Value) -> Result<usize> {
    let (config, shape) =
        (serde_json::from_value(config).unwrap(), DataShape::new([3, 0], 2, vec![5]));
    let network = DOUBLED.build(&config, &shape, &mut Init::new(0, cpu()))?;
    Ok(weights_of(&network, None)["embed.bias"].1.len())
}

#[test]
fn own_keys_come_from_extra_or_their_defaults() {
    assert_eq!(width(json!({ "width": 5 })).unwrap(), 10);
    assert_eq!(width(json!({ "width": 5, "extra": { "factor": 3 } })).unwrap(), 15);
    let message = width(json!({ "extra": { "factor": "many" } })).unwrap_err().to_string();
    assert!(message.contains("model.extra.factor") && message.contains("many"), "{message}");
}

#[test]
fn a_method_knows_its_keys() {
    let keys = [
        "model.width",
        "model.extra.factor",
        "model.extra.other",
        "model.sugar.heads",
        "train.epochs",
    ];
    let untyped =
        Method::new("untyped", |_, shape, init| GinSettings::default().build(shape, init));
    let reads = |method: Method| keys.map(|key| method.reads(key));
    assert_eq!(reads(DOUBLED), [true, true, false, false, true]);
    assert_eq!(reads(untyped), [true; 5]);
    assert_eq!(reads(Method::find(METHODS, "sugar").unwrap()), [true, false, false, true, true]);
    assert_eq!(reads(Method::find(METHODS, "wlsk").unwrap()), [false; 5]);
}
