use sshpool_fit::{Dataset, Fit, Model};

fn main() -> sshpool_fit::Result<()> {
    let graphs = Dataset::read("MUTAG")?; // or the path of your own file
    let fitted = Fit::new("sshpool").epochs(50).backend("cpu")?.run(&graphs)?;
    println!("test accuracy {:.2}", fitted.test.map_or(f64::NAN, |test| test.accuracy));
    fitted.model.save("model.safetensors")?;

    let model = Model::load("model.safetensors")?;
    for prediction in model.predict(&graphs)?.graphs.iter().flatten().take(3) {
        println!("{} {:?}", model.classes()[prediction.class()], prediction.probabilities);
    }
    Ok(())
}
