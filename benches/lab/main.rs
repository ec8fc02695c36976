//! Each area of the library, on an input of the usual size and on one ten times as large.

mod arena;
mod engine;
mod exact;
mod figures;
mod graph;
#[path = "../common/inputs.rs"]
mod inputs;
mod profiles;
mod real;
mod review;
#[path = "../common/shapes.rs"]
mod shapes;

fn main() {
    divan::main();
}
