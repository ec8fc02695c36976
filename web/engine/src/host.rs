//! What the engine tells its worker while it works.

use flakesim::estimate::Progress;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    fn begin(total: f64, unit: &str);
    fn advance(done: f64);
    fn panicked(message: &str);
}

/// A panic ends as a bare trap, so its message has to leave first.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| panicked(&panic.to_string())));
}

/// The worker that runs this module.
pub struct Host;

impl Progress for Host {
    fn begin(&self, total: u64, unit: &'static str) {
        begin(total as f64, unit);
    }

    fn advance(&self, done: u64) {
        advance(done as f64);
    }
}
