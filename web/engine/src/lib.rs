//! The library behind one function, JSON in and JSON out. `src/engine/protocol.ts` has the page's
//! side of these types.

mod answer;
mod detective;
mod host;
mod outline;
mod question;

use answer::{Answer, Drawing, Refusal};
use question::Question;
use serde_json::json;
use std::cell::RefCell;
use wasm_bindgen::prelude::wasm_bindgen;

thread_local! {
    /// The last question and its answer, so that a new size or theme costs only a drawing.
    static LAST: RefCell<Option<(String, Result<Answer, Refusal>)>> = const { RefCell::new(None) };
}

/// Answers a [`Question`] with `{"answer": …}` or `{"refusal": …}`, and draws any figure as
/// `drawing` says.
#[wasm_bindgen]
pub fn ask(question: &str, drawing: &str) -> Result<String, String> {
    let drawing: Drawing = serde_json::from_str(drawing).map_err(|error| error.to_string())?;
    LAST.with_borrow_mut(|last| {
        last.take_if(|(asked, _)| asked != question);
        let reply = match &last.get_or_insert_with(|| (question.into(), answer(question))).1 {
            Ok(answer) => json!({ "answer": answer.drawn(drawing) }),
            Err(refusal) => json!({ "refusal": refusal }),
        };
        Ok(reply.to_string())
    })
}

fn answer(question: &str) -> Result<Answer, Refusal> {
    let question: Question = serde_json::from_str(question).map_err(Refusal::from_display)?;
    question.answer().map_err(|error| Refusal::new(&error, question.text()))
}
