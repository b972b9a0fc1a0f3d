//! A server whose threads share one loaded model: `serve MODEL 127.0.0.1:7878`.
//!
//! A client sends a graph on each line, as JSON or SMILES, and gets a line of numbers for each.

use std::error::Error;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::thread;

use sshpool_fit::Model;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, address] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: serve MODEL ADDRESS".into());
    };
    let (model, listener) = (&Model::load(file)?, TcpListener::bind(address)?);
    println!("listening on {}", listener.local_addr()?);
    thread::scope(|scope| {
        for client in listener.incoming().flatten() {
            scope.spawn(move || {
                answer(model, &client).inspect_err(|error| eprintln!("{error}")).is_ok()
            });
        }
    });
    Ok(())
}

fn answer(model: &Model, mut client: &TcpStream) -> Result<(), Box<dyn Error>> {
    client.set_nodelay(true)?;
    let skip_bad = true;
    for graphs in model.read_lines(client, skip_bad) {
        for prediction in model.predict(&graphs?)?.graphs {
            let line =
                prediction.map_or("null\n".into(), |found| format!("{:?}\n", found.values()));
            client.write_all(line.as_bytes())?;
        }
    }
    Ok(())
}
