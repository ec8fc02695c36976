//! Any logs give an error that can be shown, or a result that can be and a scenario that loads.
#![no_main]

use flakesim::{real::import::Logs, render::Output, scenario::Document};

libfuzzer_sys::fuzz_target!(|files: &[u8]| {
    let mut logs = Logs::default();
    // A form feed starts another file.
    for file in files.split(|&byte| byte == 0x0c) {
        let _ = logs.read("log", file).map_err(|error| error.to_string());
    }
    let Ok(import) = logs.finish().map_err(|error| error.to_string()) else { return };
    import.styled();
    let mut document = Document::parse("imported", &import.scenario).unwrap();
    document.check().unwrap();
    document.apply_variant("observed").unwrap();
    document.check().unwrap();
});
