//! Any line from an external algorithm names real tests once each, or gives an error that can be shown.
#![no_main]

use flakesim::arena::protocol::Message;

const TESTS: usize = 20;

libfuzzer_sys::fuzz_target!(|line: &[u8]| match Message::parse(line, TESTS) {
    Ok(Message::Run(mut tests) | Message::AddUp(mut tests) | Message::Answer(Some(mut tests))) => {
        tests.sort_unstable();
        assert!(tests.is_sorted_by(|a, b| a < b));
        assert!(tests.iter().all(|test| test.index() < TESTS));
    }
    Ok(Message::Answer(None)) => {}
    Err(error) => assert!(error.to_string().len() < 1000),
});
